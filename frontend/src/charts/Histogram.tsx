import "./charts.css";
import { formatCount } from "@/lib/format";

type Props = {
  label: string;
  /** One more than `counts`. */
  edges: number[];
  counts: number[];
  format: (value: number) => string;
  /** Lines to draw across the bars, such as `{ p50: 12, p95: 40 }`. */
  marks?: Record<string, number>;
};

export function Histogram({ label, edges, counts, format, marks = {} }: Props) {
  const tallest = Math.max(...counts);

  // Bars are equally wide even when bins are not, so a value's place is found through its bin.
  function place(value: number): number {
    const bin = Math.min(
      counts.length - 1,
      Math.max(
        0,
        edges.findLastIndex((edge) => edge <= value),
      ),
    );
    const within = (value - edges[bin]) / (edges[bin + 1] - edges[bin]) || 0;
    return (100 * (bin + Math.min(1, Math.max(0, within)))) / counts.length;
  }

  return (
    <figure className="histogram" aria-label={label}>
      <div className="histogram-bars">
        {counts.map((count, bin) => (
          <span key={bin} title={`${format(edges[bin])} to ${format(edges[bin + 1])}: ${formatCount(count)}`}>
            {count > 0 && <i style={{ height: `${(100 * count) / tallest}%` }} />}
          </span>
        ))}
        {Object.entries(marks).map(([name, value], index) => (
          <b
            key={name}
            className={place(value) > 85 ? "flipped" : ""}
            style={{ left: `${place(value)}%`, top: index * 14 }}
          >
            {name}
          </b>
        ))}
      </div>
      <figcaption className="row spread muted small">
        <span>{format(edges[0])}</span>
        <span>{format(edges.at(-1)!)}</span>
      </figcaption>
    </figure>
  );
}
