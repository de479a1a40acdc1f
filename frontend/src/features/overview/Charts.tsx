import { ChartColumn } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import type { Stats, Totals } from "@/api/types";
import type { Series } from "@/charts/plot";
import { intoSlots } from "@/charts/slots";
import { TimeChart } from "@/charts/TimeChart";
import { formatAxisCount, formatCost, formatDuration } from "@/lib/format";
import { useGo } from "@/lib/project";
import { iso } from "@/lib/range";
import { useParam, useUrl } from "@/lib/url";
import { Card, Empty, Loading, ProjectLink, Segmented } from "@/ui";
import { useStats, type Period } from "./period";

const NAMED_GROUPS = 5;
const COST_GROUPINGS = { agent: "Agent", model: "Model", node: "Node" };

type ChartProps = Pick<ComponentProps<typeof TimeChart>, "label" | "kind" | "format"> & {
  period: Period;
  series?: Series[];
  /** How the traces behind a clicked slot are sorted. */
  sort?: string;
  actions?: ReactNode;
};

function Chart({ period, series, sort, actions, ...look }: ChartProps) {
  const go = useGo();
  const [, change] = useUrl();
  return (
    <Card title={look.label} actions={actions}>
      <div className="overview-chart">
        {!series ? (
          <Loading />
        ) : series.some(({ values }) => values.some((value) => value !== null)) ? (
          <TimeChart
            {...look}
            height={150}
            edges={period.edges}
            series={series}
            onZoom={(from, to) => change({ range: undefined, from: iso(from), to: iso(to) })}
            onPick={(from, to) => go("traces", period.traces("", { from: iso(from), to: iso(to), sort }))}
          />
        ) : (
          <Empty icon={ChartColumn} title="Nothing in this range" />
        )}
      </div>
    </Card>
  );
}

const costOf = (point?: Totals) => (point?.model_calls && point.cost_usd !== null ? Number(point.cost_usd) : null);

/** The groups that cost most, then the rest of `all` as one. */
function costSeries(grouped: Stats, all: Stats, edges: number[]): Series[] {
  const paying = grouped.groups.filter((group) => costOf(group)).toSorted((a, b) => costOf(b)! - costOf(a)!);
  const named = paying.slice(0, NAMED_GROUPS).map(({ group }) => ({
    label: group || "(none)",
    values: intoSlots(
      edges,
      grouped.series.filter((point) => point.group === group),
    ).map(costOf),
  }));
  const rest = intoSlots(edges, all.series).map((point, slot) => {
    const left = named.reduce((sum, { values }) => sum - (values[slot] ?? 0), costOf(point) ?? 0);
    return left > 1e-9 ? left : null;
  });
  return paying.length > NAMED_GROUPS ? [...named, { label: "others", values: rest }] : named;
}

export function Charts({ stats, period }: { stats?: Stats; period: Period }) {
  const [costBy, setCostBy] = useParam<keyof typeof COST_GROUPINGS>("cost_by", "agent");
  const grouped = useStats(period, { interval: period.interval, group_by: costBy, percentiles: false }).data;
  const slots = stats && intoSlots(period.edges, stats.series);
  const of = (label: string, value: (point: Totals) => number | null, color?: string): Series => ({
    label,
    color,
    values: slots!.map((point) => (point ? value(point) : null)),
  });
  const errorsOf = (range: string) => (
    <ProjectLink to="traces" search={period.traces("status:error", { range })}>
      {range === "today" ? "Today's" : "Yesterday's"} errors
    </ProjectLink>
  );

  return (
    <div className="columns">
      <Chart
        label="Runs"
        kind="bars"
        format={formatAxisCount}
        period={period}
        actions={
          <>
            {errorsOf("today")}
            {errorsOf("yesterday")}
          </>
        }
        series={
          slots && [
            of("no error", (point) => point.traces - point.errors),
            of("error", (point) => point.errors, "var(--chart-bad)"),
          ]
        }
      />
      <Chart
        label="Cost"
        kind="bars"
        format={formatCost}
        period={period}
        sort="-cost_usd"
        actions={<Segmented label="Cost by" value={costBy} options={COST_GROUPINGS} onChange={setCostBy} />}
        series={stats && grouped && costSeries(grouped, stats, period.edges)}
      />
      <Chart
        label="Latency"
        kind="lines"
        format={formatDuration}
        period={period}
        sort="-duration_ms"
        series={slots && (["p50", "p95", "p99"] as const).map((name) => of(name, (point) => point[`${name}_ms`]))}
      />
      <Chart
        label="Tokens"
        kind="bars"
        format={formatAxisCount}
        period={period}
        sort="-tokens"
        series={
          slots && [
            of("input", (point) => point.input_tokens && point.input_tokens - point.cache_read_tokens!),
            of("cached input", (point) => point.cache_read_tokens, "var(--chart-6)"),
            of("output", (point) => point.output_tokens, "var(--chart-2)"),
          ]
        }
      />
    </div>
  );
}
