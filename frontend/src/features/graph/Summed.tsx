import { Tag } from "lucide-react";
import { useId, useState } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { Histogram } from "@/charts/Histogram";
import { formatCompact, formatCount, formatPercent, plural } from "@/lib/format";
import { useParam } from "@/lib/url";
import { Button, Card, Cost, Duration, Empty, Loaded, Meter, Segmented, Status, Table, Tokens } from "@/ui";
import type { Column } from "@/ui";
import { Canvas } from "./Canvas";
import { Labels } from "./Labels";
import { Paths } from "./Paths";
import { Picked } from "./Picked";
import { edgePick, endingPick, nodePick, picks, type Pick } from "./picks";
import { MEASURES, summedDrawing, type Marks } from "./summedDrawing";

export type GraphParams = { agent?: string; version?: string; from?: string; to?: string };
type Graph = Schema<"AgentGraph">;

const COLOURS = Object.fromEntries(Object.entries(MEASURES).map(([name, { label }]) => [name, label]));

export function Summed({ params }: { params: GraphParams }) {
  const graph = useApi<Graph>("graph", params, { live: ["traces"], everyMs: 2000, keepPrevious: true });
  return (
    <Loaded query={graph}>
      {(data) => (data.nodes.length ? <Sums graph={data} params={params} /> : <Empty title="No runs in this range" />)}
    </Loaded>
  );
}

function Sums({ graph, params }: { graph: Graph; params: GraphParams }) {
  const [colour, setColour] = useParam("colour", "cost");
  const [edgeText, setEdgeText] = useParam<"share" | "count">("edges", "share");
  const [filter, setFilter] = useParam("pick");
  const [hovered, setHovered] = useState<Marks>();
  const [labelling, setLabelling] = useState(false);
  const main = useId();
  const picked = picks(graph).find((known) => known.filter === filter);
  const measure = Object.hasOwn(MEASURES, colour) ? MEASURES[colour] : MEASURES.cost;

  function pick(chosen?: Pick) {
    setHovered(undefined);
    setFilter(chosen?.filter === filter ? undefined : chosen?.filter);
    document.getElementById(main)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <>
      <div id={main} className="graph-main">
        <Card
          flush
          title={graph.agent}
          hint={plural(graph.runs, "run")}
          actions={
            <>
              <Segmented label="Colour nodes by" value={colour} options={COLOURS} onChange={setColour} />
              <Segmented
                label="Edges show"
                value={edgeText}
                options={{ share: "Probability", count: "Count" }}
                onChange={setEdgeText}
              />
            </>
          }
        >
          <Canvas
            drawing={summedDrawing(graph, measure, edgeText === "count", hovered ?? picked?.marks)}
            onNode={(name) => pick(nodePick(name))}
            onEdge={(edge) => pick(edgePick(edge))}
          />
        </Card>
        {picked ? (
          <Picked graph={graph} pick={picked} params={params} onClose={() => pick()} />
        ) : (
          <div className="stack">
            <Paths graph={graph} onPick={pick} onHover={setHovered} />
            <Card title="How runs end" flush>
              <div className="graph-side">
                <Table
                  label="How runs end"
                  columns={endingColumns(pick)}
                  rows={graph.endings}
                  rowKey={(ending) => endingPick(ending).filter}
                  empty={<Empty title="No run has ended" />}
                />
              </div>
            </Card>
          </div>
        )}
      </div>
      <div className="columns">
        <Distribution title="Steps per run" of={graph.steps} />
        <Distribution title="Tokens per run" of={graph.tokens} />
      </div>
      <Card
        title="Nodes"
        flush
        actions={
          <Button small icon={Tag} onClick={() => setLabelling(true)}>
            Status labels
          </Button>
        }
      >
        <Table label="Nodes" columns={nodeColumns(graph.runs, pick)} rows={graph.nodes} rowKey={(node) => node.name} />
      </Card>
      {labelling && <Labels graph={graph} onClose={() => setLabelling(false)} />}
    </>
  );
}

function Distribution({ title, of }: { title: string; of: Schema<"Distribution"> | null }) {
  return (
    <Card title={title} hint={of && `p50 ${formatCompact(of.p50)} · p95 ${formatCompact(of.p95)}`}>
      {of ? (
        <Histogram label={title} {...of.histogram} format={formatCompact} marks={{ p50: of.p50, p95: of.p95 }} />
      ) : (
        <Empty title="Nothing to count yet" />
      )}
    </Card>
  );
}

const rowLink = (text: string, onClick: () => void) => (
  <button className="row-link" onClick={onClick}>
    {text}
  </button>
);

const endingColumns = (pick: (chosen: Pick) => void): Column<Schema<"GraphEnding">>[] => [
  { header: "Last node", cell: (ending) => rowLink(ending.node, () => pick(endingPick(ending))) },
  { header: "Status", cell: (ending) => <Status status={ending.status} /> },
  { header: "Runs", numeric: true, cell: (ending) => formatCount(ending.count) },
  {
    header: "Share",
    numeric: true,
    cell: ({ share }) => (
      <>
        {formatPercent(share)}
        <Meter share={share} />
      </>
    ),
  },
];

const nodeColumns = (runs: number, pick: (chosen: Pick) => void): Column<Schema<"GraphNode">>[] => [
  { header: "Node", cell: (node) => rowLink(node.name, () => pick(nodePick(node.name))) },
  { header: "Visits", numeric: true, cell: (node) => formatCount(node.visits) },
  { header: "Per run", numeric: true, wideOnly: true, cell: (node) => (node.visits / (runs || 1)).toFixed(2) },
  {
    header: "Errors",
    numeric: true,
    cell: (node) => <span className={node.errors ? "bad" : "muted"}>{formatCount(node.errors)}</span>,
  },
  { header: "p50", numeric: true, wideOnly: true, cell: (node) => <Duration ms={node.p50_ms} /> },
  { header: "p95", numeric: true, cell: (node) => <Duration ms={node.p95_ms} /> },
  { header: "Tokens", numeric: true, wideOnly: true, cell: (node) => <Tokens count={node.tokens} /> },
  { header: "Cost", numeric: true, cell: (node) => <Cost usd={node.cost_usd} unpriced={node.unpriced_calls} /> },
];
