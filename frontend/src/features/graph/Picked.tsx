import { X } from "lucide-react";
import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { formatCount, formatDuration, formatPercent } from "@/lib/format";
import { Button, Card, Cost, Duration, Empty, Facts, Loaded, ProjectLink, Status, Time } from "@/ui";
import { Steps } from "./Paths";
import { edgePick, nodePick, pathPick, term, type Pick } from "./picks";
import type { GraphParams } from "./Summed";

type Props = { graph: Schema<"AgentGraph">; pick: Pick; params: GraphParams; onClose: () => void };

/** A node, edge, path or ending, with the runs that it stands for. */
export function Picked({ graph, pick, params: { version, from, to }, onClose }: Props) {
  const filter = [term("agent", graph.agent), version && term("version", version), pick.filter]
    .filter(Boolean)
    .join(" ");
  const runs = useList<Schema<"TraceOut">>(
    "traces",
    { filter, from, to, limit: 20 },
    { live: ["traces"], everyMs: 5000 },
  );
  const node = graph.nodes.find(({ name }) => nodePick(name).filter === pick.filter);
  const edge = graph.edges.find((known) => edgePick(known).filter === pick.filter);
  const path = graph.paths.find((known) => pathPick(known).filter === pick.filter);
  return (
    <Card flush title={pick.title} actions={<Button variant="ghost" small icon={X} label="Close" onClick={onClose} />}>
      <section className="graph-side" aria-label="Runs">
        <div className="graph-row">
          {path && <Steps steps={path.steps} />}
          <Facts
            items={[
              ["Visits", node && formatCount(node.visits)],
              ["Errors", node && formatCount(node.errors)],
              ["p95", node && formatDuration(node.p95_ms)],
              ["Cost", node && <Cost key="cost" usd={node.cost_usd} unpriced={node.unpriced_calls} />],
              ["Taken", edge && formatCount(edge.count)],
              ["Probability", edge && formatPercent(edge.probability)],
              ["Declared", edge?.conditional != null && (edge.conditional ? "conditional" : "always")],
              ["Runs", path && formatCount(path.count)],
              ["Share", path && formatPercent(path.share)],
            ]}
          />
          <ProjectLink to="traces" search={{ filter }}>
            Open these runs in Traces
          </ProjectLink>
        </div>
        <Loaded query={runs}>
          {() =>
            runs.rows.length ? (
              runs.rows.map((run) => <Run key={run.id} run={run} />)
            ) : (
              <Empty title="No runs in this range" />
            )
          }
        </Loaded>
      </section>
    </Card>
  );
}

function Run({ run }: { run: Schema<"TraceOut"> }) {
  return (
    <ProjectLink className="graph-row" to={`traces/${run.id}`}>
      <span className="row spread">
        <span className="truncate">{run.question ?? run.name}</span>
        <Cost usd={run.cost_usd} unpriced={run.unpriced_calls} />
      </span>
      <span className="row small muted">
        <Status status={run.status} />
        <Time at={run.started_at} />
        <span className="grow" />
        <Duration ms={run.duration_ms} />
      </span>
    </ProjectLink>
  );
}
