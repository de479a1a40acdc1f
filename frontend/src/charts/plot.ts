import uPlot from "uplot";
import { formatTime } from "@/lib/format";
import { DAY } from "@/lib/range";

/** `null` is a gap. `color` is any CSS colour, such as "var(--bad)". */
export type Series = { label: string; values: (number | null)[]; color?: string; dashed?: boolean };
type Kind = "bars" | "lines";

export const seriesColor = (series: Series, index: number) => series.color ?? `var(--chart-${(index % 6) + 1})`;

/** A canvas knows nothing of CSS variables. */
function resolved(host: HTMLElement, color: string): string {
  host.style.color = color;
  return getComputedStyle(host).color;
}

/** Stacked bars are running sums, drawn from the tallest to the shortest. */
export function plotData(edges: number[], series: Series[], kind: Kind): uPlot.AlignedData {
  const middles = edges.slice(1).map((edge, slot) => (edges[slot] + edge) / 2);
  const sums = middles.map(() => 0);
  const stack = (values: Series["values"]) =>
    values.map((value, slot) => (value === null ? null : (sums[slot] += value)));
  return [middles, ...series.map(({ values }) => (kind === "bars" ? stack(values) : values)).reverse()];
}

/** A value between two gaps has no line, so it needs a dot. */
function lonePoints(plot: uPlot, index: number): number[] {
  const values = plot.data[index];
  return [...values.keys()].filter((at) => values[at] != null && values[at - 1] == null && values[at + 1] == null);
}

const CHARACTER_PX = 6.5;
const LABEL_PX = 56;

/** A date belongs under the middle of its day. At midnight it would stand between two bars. */
function underSlots(plot: uPlot): number[] {
  const middles = [...plot.data[0]];
  const every = Math.ceil((middles.length * LABEL_PX) / (plot.bbox.width / uPlot.pxRatio));
  return middles.filter((_, slot) => slot % every === 0);
}

type Look = {
  series: Series[];
  kind: Kind;
  format: (value: number) => string;
  height: number;
  zone: string;
  daily: boolean;
};

export function plotOptions(host: HTMLElement, { series, kind, format, height, zone, daily }: Look): uPlot.Options {
  const axis = {
    stroke: resolved(host, "var(--text-muted)"),
    font: `11px ${getComputedStyle(host).fontFamily}`,
    ticks: { show: false },
  };
  const tick = (time: number, step: number) =>
    formatTime(
      time,
      zone,
      daily || step >= DAY || formatTime(time, zone, "HH:mm") === "00:00"
        ? "MMM d"
        : step < 60_000
          ? "HH:mm:ss"
          : "HH:mm",
    );
  const drawn = series.map((one, index): uPlot.Series => {
    const color = resolved(host, seriesColor(one, index));
    return kind === "bars"
      ? { fill: color, width: 0, points: { show: false }, paths: uPlot.paths.bars!({ size: [0.78, 40] }) }
      : {
          stroke: color,
          width: 1.5,
          dash: one.dashed ? [4, 4] : undefined,
          points: { show: false, filter: lonePoints, size: 4, fill: color },
        };
  });
  return {
    width: host.clientWidth,
    height,
    ms: 1,
    tzDate: (time) => uPlot.tzDate(new Date(time), zone),
    padding: [8, 16, 0, 0],
    legend: { show: false },
    // uPlot would swallow the click that ends a drag.
    cursor: { y: false, points: { show: false }, drag: { setScale: false, click: () => {} } },
    scales: { y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.08 : 1] } },
    axes: [
      {
        ...axis,
        size: 24,
        space: LABEL_PX,
        splits: daily ? underSlots : undefined,
        grid: { show: false },
        values: (_plot, times, _axis, _space, step) => times.map((time) => tick(time, step)),
      },
      {
        ...axis,
        size: (_plot, labels) => 12 + CHARACTER_PX * Math.max(2, ...(labels ?? []).map((label) => label.length)),
        space: 24,
        grid: { stroke: resolved(host, "var(--line)"), width: 1 },
        values: (_plot, values) => values.map((value) => (value ? format(value) : "0")),
      },
    ],
    series: [{}, ...drawn.reverse()],
  };
}
