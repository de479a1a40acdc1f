import { useNow } from "@/lib/clock";
import { formatCompact, formatCost, formatCount, formatDuration, formatTime, plural } from "@/lib/format";
import { useZone } from "@/lib/range";

type CostProps = {
  usd: string | number | null | undefined;
  /** The calls that the sum leaves out. */
  unpriced?: number;
  /** They lack their usage, so no price would help. */
  noUsage?: boolean;
};

export function Cost({ usd, unpriced = 0, noUsage }: CostProps) {
  if (usd == null && unpriced)
    return noUsage ? <span className="muted">unknown</span> : <span className="warn">unpriced</span>;
  const missing = unpriced ? `, plus ${plural(unpriced, "call")} of unknown cost` : "";
  return (
    <span className="figure" title={usd == null ? "Unknown" : `$${usd}${missing}`}>
      {formatCost(usd)}
      {unpriced > 0 && <span className="warn">+</span>}
    </span>
  );
}

export function Tokens({ count }: { count: number | null | undefined }) {
  return (
    <span className="figure" title={count == null ? "Unknown" : `${formatCount(count)} tokens`}>
      {formatCompact(count)}
    </span>
  );
}

export function Duration({ ms }: { ms: number | null | undefined }) {
  return <span className="figure">{formatDuration(ms)}</span>;
}

/** The time since `since`, counting up. */
export function Elapsed({ since }: { since: string }) {
  return <Duration ms={Math.max(0, useNow(500) - Date.parse(since))} />;
}

/** A moment, in the chosen zone. */
export function Time({ at, pattern }: { at: string | null | undefined; pattern?: string }) {
  const zone = useZone();
  if (!at) return null;
  return (
    <time className="figure" dateTime={at} title={`${formatTime(at, zone, "yyyy-MM-dd HH:mm:ss.SSS")} ${zone}`}>
      {formatTime(at, zone, pattern)}
    </time>
  );
}
