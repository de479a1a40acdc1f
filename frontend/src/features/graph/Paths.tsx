import type { Schema } from "@/api/client";
import { formatPercent, plural } from "@/lib/format";
import { Badge, Card, Empty, Meter } from "@/ui";
import { foldRepeats } from "./drawing";
import { pathPick, type Pick } from "./picks";
import type { Marks } from "./summedDrawing";

type Props = { graph: Schema<"AgentGraph">; onPick: (pick: Pick) => void; onHover: (marks?: Marks) => void };

export function Paths({ graph, onPick, onHover }: Props) {
  return (
    <Card title="Commonest paths" hint={`${graph.paths.length} of ${plural(graph.path_count, "path")}`} flush>
      <div className="graph-side">
        {!graph.paths.length && <Empty title="No run has ended" />}
        {graph.paths.map((path) => (
          <button
            key={path.id}
            className="graph-row"
            onClick={() => onPick(pathPick(path))}
            onPointerEnter={() => onHover(pathPick(path).marks)}
            onPointerLeave={() => onHover()}
          >
            <span className="row spread">
              <Steps steps={path.steps} />
              {path.errors > 0 && <Badge tone="bad">{plural(path.errors, "error")}</Badge>}
            </span>
            <span className="row small">
              <strong className="figure graph-share">{formatPercent(path.share)}</strong>
              <span className="grow">
                <Meter share={path.share} />
              </span>
              <span className="muted figure graph-count">{plural(path.count, "run")}</span>
            </span>
          </button>
        ))}
      </div>
    </Card>
  );
}

export function Steps({ steps }: { steps: string[][] }) {
  return (
    <span className="path-steps">
      {foldRepeats(steps.map((step) => step.join(" + "))).map((stretch, index) => (
        <span key={index}>
          <span className={stretch.times > 1 ? "path-loop" : undefined}>
            {stretch.steps.join(" › ")}
            {stretch.times > 1 && <b> ×{stretch.times}</b>}
          </span>
        </span>
      ))}
    </span>
  );
}
