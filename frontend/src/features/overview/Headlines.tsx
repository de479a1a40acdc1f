import { MoveDown, MoveUp } from "lucide-react";
import type { ReactNode } from "react";
import { useApi } from "@/api/queries";
import { tokensOf, type Stats, type Totals } from "@/api/types";
import { formatCompact, formatCost, formatDuration, formatPercent } from "@/lib/format";
import type { Search } from "@/lib/url";
import { Cost, ProjectLink, Stat } from "@/ui";
import type { Period } from "./period";

type Headline = {
  label: string;
  value: (totals: Totals) => number | string | null;
  show: (value: number | null, totals: Totals) => ReactNode;
  /** Which way is welcome, if either is. */
  better?: "up" | "down";
  filter?: string;
  search?: Search;
};

const latency = (name: "p50" | "p95" | "p99"): Headline => ({
  label: `Latency ${name}`,
  value: (totals) => totals[`${name}_ms`],
  show: formatDuration,
  better: "down",
  search: { sort: "-duration_ms" },
});

const HEADLINES: Headline[] = [
  { label: "Runs", value: (totals) => totals.traces, show: formatCompact },
  {
    label: "Errors",
    value: (totals) => totals.errors,
    show: (errors, { traces }) => (
      <>
        {formatCompact(errors)} {!!errors && <small className="muted">{formatPercent(errors / traces)}</small>}
      </>
    ),
    better: "down",
    filter: "status:error",
  },
  {
    label: "Cost",
    value: (totals) => totals.cost_usd,
    show: (_, totals) => <Cost usd={totals.cost_usd} unpriced={totals.unpriced_calls} />,
    better: "down",
    search: { sort: "-cost_usd" },
  },
  { label: "Tokens", value: tokensOf, show: formatCompact, search: { sort: "-tokens" } },
  { label: "Cache savings", value: (totals) => totals.cache_savings_usd, show: formatCost, better: "up" },
  latency("p50"),
  latency("p95"),
  latency("p99"),
];

// Smaller changes are noise, and colouring them would hide the ones that matter.
const NOTABLE = 0.05;

function Change({ now, before, better }: { now: number | null; before: number | null; better?: "up" | "down" }) {
  if (now === null || before === null) return "–";
  if (now === before) return "No change";
  const change = (now - before) / Math.abs(before);
  const [way, Arrow] = change > 0 ? (["up", MoveUp] as const) : (["down", MoveDown] as const);
  const tone = better && Math.abs(change) >= NOTABLE ? (way === better ? "good" : "bad") : "";
  return (
    <span className={`change ${tone}`} title="Compared with the period of the same length before this one">
      <Arrow role="img" aria-hidden={false} aria-label={way} />
      {before === 0 ? "from 0" : change >= 9 ? `${Math.round(change + 1)}×` : formatPercent(Math.abs(change))}
    </span>
  );
}

export function Headlines({ totals, period }: { totals: Totals; period: Period }) {
  const query = useApi<Stats>(
    "stats",
    { ...period.before, series: false },
    { enabled: !!period.before, keepPrevious: true },
  );
  const before = period.before && query.data?.totals.traces ? query.data.totals : undefined;
  return (
    <div className="stats headlines">
      {HEADLINES.map(({ label, value, show, better, filter, search }) => {
        const [now, then] = [value(totals), before && value(before)].map((given) =>
          given == null ? null : Number(given),
        );
        return (
          <ProjectLink key={label} to="traces" search={period.traces(filter, search)}>
            <Stat label={label} note={before && <Change now={now} before={then} better={better} />}>
              {show(now, totals)}
            </Stat>
          </ProjectLink>
        );
      })}
    </div>
  );
}
