import type { Schema } from "@/api/client";
import { TimeChart } from "@/charts/TimeChart";
import { formatCost } from "@/lib/format";
import type { Budget } from "./status";

export function BurnChart({ budget, burn }: { budget: Budget; burn: Schema<"Burn"> }) {
  const edges = [burn.period_start, ...burn.points.map(({ at }) => at)].map((at) => Date.parse(at));
  const spent = burn.points.map(({ spent_usd }) => (spent_usd === null ? null : Number(spent_usd)));
  const latest = spent.findLastIndex((value) => value !== null);
  const [limit, sofar, total] = [Number(budget.limit_usd), spent[latest] ?? 0, Number(budget.projected_usd)];
  const ahead = spent.map((_, slot) => {
    const value = sofar + ((total - sofar) * (slot - latest)) / (spent.length - 1 - latest || 1);
    // A steep projection would flatten the rest of the chart.
    return slot < latest || value > Math.max(limit, sofar) * 1.5 ? null : value;
  });
  return (
    <TimeChart
      label={`Burn of ${budget.name}`}
      kind="lines"
      edges={edges}
      format={formatCost}
      series={[
        { label: budget.per_user ? "Top user" : "Spent", values: spent },
        { label: "At this rate", values: ahead, color: "var(--chart-6)", dashed: true },
        { label: "Limit", values: spent.map(() => limit), color: "var(--chart-bad)", dashed: true },
      ]}
    />
  );
}
