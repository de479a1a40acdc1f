import "uplot/dist/uPlot.min.css";
import "./charts.css";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import uPlot from "uplot";
import { formatTime } from "@/lib/format";
import { DAY, useZone } from "@/lib/range";
import { useTheme } from "@/lib/theme";
import { plotData, plotOptions, seriesColor, type Series } from "./plot";

type Props = {
  label: string;
  /** The slots' edges in milliseconds: one more than each series has values. */
  edges: number[];
  series: Series[];
  /** Bars are stacked. */
  kind: "bars" | "lines";
  format: (value: number) => string;
  height?: number;
  onZoom?: (from: number, to: number) => void;
  onPick?: (from: number, to: number) => void;
};

// A shorter drag is a click with an unsteady hand.
const LEAST_DRAG_PX = 6;

export function TimeChart({ label, edges, series, kind, format, height = 170, onZoom, onPick }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const zone = useZone();
  const theme = useTheme();
  // A day may be an hour short.
  const daily = edges[1] - edges[0] > DAY * 0.9;

  const draw = useEffectEvent(() => {
    plot.current!.setData(plotData(edges, series, kind), false);
    plot.current!.setScale("x", { min: edges[0], max: edges.at(-1)! });
  });
  const options = useEffectEvent(() => plotOptions(host.current!, { series, kind, format, height, zone, daily }));
  const release = useEffectEvent(({ select, cursor, posToIdx, setSelect }: uPlot) => {
    if (select.width >= LEAST_DRAG_PX)
      onZoom?.(edges[posToIdx(select.left)], edges[posToIdx(select.left + select.width) + 1]);
    else if (cursor.idx != null) onPick?.(edges[cursor.idx], edges[cursor.idx + 1]);
    setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  });

  const labels = JSON.stringify(series.map((one) => one.label));
  useEffect(() => {
    const hooks = { setCursor: [(moved: uPlot) => setHovered(moved.cursor.idx ?? null)] };
    const made = (plot.current = new uPlot({ ...options(), hooks }, [[]], host.current!));
    made.over.addEventListener("click", () => release(made));
    const resizes = new ResizeObserver(([entry]) => made.setSize({ width: entry.contentRect.width, height }));
    resizes.observe(host.current!);
    draw();
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, [labels, kind, height, zone, daily, theme]);
  useEffect(() => draw(), [edges, series]);

  const slot = hovered !== null && hovered < edges.length - 1 ? hovered : null;
  return (
    <figure className={`chart ${onPick ? "pickable" : ""}`} aria-label={label}>
      <div ref={host} style={{ height }} />
      {slot !== null && (
        <div className={`chart-tip ${slot > edges.length / 2 ? "left" : "right"}`}>
          <strong>{formatTime(edges[slot], zone, daily ? "EEE, MMM d" : "MMM d, HH:mm")}</strong>
          {series.map((one, index) => (
            <div key={one.label} className="row">
              <i style={{ background: seriesColor(one, index) }} />
              <span className="grow truncate">{one.label}</span>
              <span className="figure">{one.values[slot] == null ? "no data" : format(one.values[slot])}</span>
            </div>
          ))}
        </div>
      )}
      <figcaption className="chart-legend">
        {series.map((one, index) => (
          <span key={one.label}>
            <i style={{ background: seriesColor(one, index) }} />
            {one.label}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
