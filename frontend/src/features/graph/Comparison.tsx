import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { formatCost, formatDuration, formatPercent, plural } from "@/lib/format";
import { DAY, iso, useRange } from "@/lib/range";
import { useParam } from "@/lib/url";
import { Badge, Card, Empty, Loaded, Notice, Table, type Column, type Tone } from "@/ui";
import { Canvas } from "./Canvas";
import { linkKey, linkName, type Drawing } from "./drawing";
import type { GraphParams } from "./Summed";
import { VersionOptions } from "./VersionOptions";

type Shift = Schema<"Shift">;
type Format = (value: number | null) => string;

const TONES: Record<string, Tone | undefined> = { added: "good", removed: "bad" };
const PERIODS = {
  previous: "The period just before",
  day: "A day earlier",
  week: "A week earlier",
  all: "Everything before",
};
const VERSION = "version:";
// Smaller shifts are left uncoloured: percentiles are only known within 2%, and samples are noisy.
const NOTABLE = 0.05;

function useBase(against: string, version?: string) {
  const { from, to, now } = useRange();
  if (against.startsWith(VERSION)) return { base_version: against.slice(VERSION.length) };
  if (from === undefined) return undefined;
  if (against === "all") return { base_version: version, base_to: iso(from) };
  const end = to ?? now;
  const back = against === "day" ? DAY : against === "week" ? 7 * DAY : end - from;
  return { base_version: version, base_from: iso(from - back), base_to: iso(end - back) };
}

export function Comparison({ agent, params }: { agent: Schema<"GraphAgent">; params: GraphParams }) {
  const [against, setAgainst] = useParam("compare");
  const base = useBase(against, params.version);
  const comparison = useApi<Schema<"GraphComparison">>(
    "graph/compare",
    { ...params, ...base },
    { enabled: !!base, keepPrevious: true },
  );
  const chooser = (
    <label className="row">
      Compared with
      <select value={against} onChange={({ target }) => setAgainst(target.value)}>
        <VersionOptions agent={agent} prefix={VERSION} />
        {Object.entries(PERIODS).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
  if (!base)
    return (
      <>
        {chooser}
        <Notice>Choose a time range above to compare it with an earlier one.</Notice>
      </>
    );
  return (
    <Loaded query={comparison}>
      {(data) => (
        <>
          <div className="graph-main">
            <Card
              flush
              title={agent.name}
              hint={`${plural(data.runs_before, "run")} before, ${plural(data.runs_after, "run")} after`}
              actions={chooser}
            >
              {data.nodes.length ? <Canvas drawing={drawing(data)} /> : <Empty title="No runs on either side" />}
            </Card>
            <Card title="Edges" hint="largest shift first" flush>
              <div className="graph-side">
                <Table
                  label="Edges"
                  columns={EDGE_COLUMNS}
                  rows={data.edges.toSorted((a, b) => moved(b) - moved(a))}
                  rowKey={linkKey}
                />
              </div>
            </Card>
          </div>
          <Card title="Nodes" flush>
            <Table label="Nodes" columns={NODE_COLUMNS} rows={data.nodes} rowKey={(node) => node.name} />
          </Card>
        </>
      )}
    </Loaded>
  );
}

const moved = (edge: Schema<"EdgeShift">) => Math.abs(edge.probability.difference ?? 0);
const signed = (value: number, text: string) => (value < 0 ? "−" : "+") + text;
const points = (shift: number) => signed(shift, `${Math.round(Math.abs(shift) * 100)} pt`);

function growth({ before, difference }: Shift) {
  const share = before && difference ? difference / before : 0;
  return Math.abs(share) < NOTABLE
    ? undefined
    : { share, text: signed(share, `${Math.round(Math.abs(share) * 100)}%`) };
}

function drawing({ nodes, edges }: Schema<"GraphComparison">): Drawing {
  return {
    nodes: nodes.map((node) => {
      const [cost, latency] = [growth(node.cost_usd_per_run), growth(node.p95_ms)];
      const shift = cost ? `cost ${cost.text}` : latency && `p95 ${latency.text}`;
      const tone = TONES[node.change];
      return {
        ...node,
        tone,
        heat: tone ? 0.9 : 0,
        unused: node.change === "removed",
        note: tone ? node.change : shift,
      };
    }),
    edges: edges.map((edge) => ({
      ...edge,
      tone: TONES[edge.change],
      unused: !edge.probability.after,
      weight: (edge.probability.after ?? 0) / 2,
      label: moved(edge) >= 0.005 ? points(edge.probability.difference!) : undefined,
    })),
  };
}

function Named({ name, change }: { name: string; change: string }) {
  return (
    <>
      {name} {TONES[change] && <Badge tone={TONES[change]}>{change}</Badge>}
    </>
  );
}

function Shifted({ shift, format, judged }: { shift: Shift; format: Format; judged?: boolean }) {
  const grown = judged ? growth(shift) : undefined;
  return (
    <>
      {grown && <Badge tone={grown.share > 0 ? "warn" : "good"}>{grown.text}</Badge>}
      <span className="muted"> {format(shift.before)} → </span>
      {format(shift.after)}
    </>
  );
}

const shiftColumn = (header: string, shift: (node: Schema<"NodeShift">) => Shift, format: Format) => ({
  header,
  numeric: true,
  cell: (node: Schema<"NodeShift">) => <Shifted judged shift={shift(node)} format={format} />,
});

const NODE_COLUMNS: Column<Schema<"NodeShift">>[] = [
  { header: "Node", cell: (node) => <Named {...node} /> },
  shiftColumn(
    "Visits per run",
    (node) => node.visits_per_run,
    (visits) => visits?.toFixed(2) ?? "–",
  ),
  shiftColumn("Cost per run", (node) => node.cost_usd_per_run, formatCost),
  shiftColumn("p95 latency", (node) => node.p95_ms, formatDuration),
  shiftColumn("Error rate", (node) => node.error_rate, formatPercent),
];

const EDGE_COLUMNS: Column<Schema<"EdgeShift">>[] = [
  { header: "Edge", cell: (edge) => <Named name={linkName(edge)} change={edge.change} /> },
  { header: "Probability", numeric: true, cell: (edge) => <Shifted shift={edge.probability} format={formatPercent} /> },
];
