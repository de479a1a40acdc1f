import { tokensOf, type Trace } from "@/api/types";
import { plural } from "@/lib/format";
import type { Search } from "@/lib/url";
import { Cost, Duration, Elapsed, ProjectLink, Status, Time, Tokens, type Column } from "@/ui";

export const TraceCost = ({ trace }: { trace: Trace }) => (
  <Cost usd={trace.cost_usd} unpriced={trace.unpriced_calls} noUsage={tokensOf(trace) === null} />
);

export const TraceDuration = ({ trace }: { trace: Trace }) =>
  trace.status === "running" ? <Elapsed since={trace.started_at} /> : <Duration ms={trace.duration_ms} />;

export const titleOf = ({ question, resumed, name, agent }: Trace) =>
  resumed ? `Resumed: ${question ?? agent}` : question || name || agent;

const MARKDOWN_MARKS = /(?<=^|\s)#{1,6} |\*\*|`/g;

/** Where the run is, or how it ended. */
export function Outcome({ trace }: { trace: Trace }) {
  if (trace.status === "running") {
    const step = trace.current_node && `${trace.live_steps ? "Now in" : "Last finished step:"} ${trace.current_node}`;
    return <span className="accent truncate">{step || "Working"}</span>;
  }
  if (trace.status !== "ok" && trace.message) {
    return <span className={`truncate ${trace.status === "interrupted" ? "warn" : "bad"}`}>{trace.message}</span>;
  }
  return <span className="muted truncate">{trace.answer?.replace(MARKDOWN_MARKS, "")}</span>;
}

export function Preview({ trace, to, search }: { trace: Trace; to: string; search?: Search }) {
  return (
    <>
      <ProjectLink className="row-link truncate" to={to} search={search} dir="auto">
        {titleOf(trace)}
      </ProjectLink>
      <Outcome trace={trace} />
    </>
  );
}

export const AGENT_AND_USER: Column<Trace> = {
  header: "Agent and user",
  width: 140,
  wideOnly: true,
  cell: (trace) => (
    <>
      <span className="truncate">{trace.agent}</span>
      <span className="muted truncate">{trace.user_id}</span>
    </>
  ),
};

export const traceColumns = (preview: Column<Trace>["cell"]): Column<Trace>[] => [
  {
    header: "Status",
    width: 104,
    cell: (trace) => (
      <>
        <Status status={trace.status} />
        {trace.tool_errors > 0 && <span className="warn truncate">{plural(trace.tool_errors, "tool error")}</span>}
      </>
    ),
  },
  { header: "Question and answer", cell: preview },
  AGENT_AND_USER,
  {
    header: "Started",
    sort: "started_at",
    width: 132,
    wideOnly: true,
    cell: (trace) => <Time at={trace.started_at} />,
  },
  { header: "Steps", sort: "steps", width: 66, numeric: true, wideOnly: true, cell: (trace) => trace.steps },
  {
    header: "Tokens",
    sort: "tokens",
    width: 78,
    numeric: true,
    wideOnly: true,
    cell: (trace) => <Tokens count={tokensOf(trace)} />,
  },
  {
    header: "Duration",
    sort: "duration_ms",
    width: 86,
    numeric: true,
    wideOnly: true,
    cell: (trace) => <TraceDuration trace={trace} />,
  },
  { header: "Cost", sort: "cost_usd", width: 112, numeric: true, cell: (trace) => <TraceCost trace={trace} /> },
];
