import { tz } from "@date-fns/tz";
import { format } from "date-fns";

export const UNKNOWN = "–";
type Maybe<Value> = Value | null | undefined;

const formatter = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;
const whole = formatter({ maximumFractionDigits: 1 });
const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const dollars = formatter({ style: "currency", currency: "USD" });
const cents = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 3 });
const threeDigits = formatter({ maximumSignificantDigits: 3 });
const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
const smallPercent = formatter({ style: "percent", maximumSignificantDigits: 1 });

/** Three significant digits below a dollar, so that a tenth of a cent is "$0.001". */
export function formatCost(usd: Maybe<string | number>): string {
  if (usd == null) return UNKNOWN;
  const amount = Number(usd);
  if (amount === 0) return "$0";
  const precise = cents(amount);
  return Math.abs(amount) < 1 && /\.\d{2}/.test(precise) ? precise : dollars(amount);
}

export const formatCount = (count: Maybe<number>) => (count == null ? UNKNOWN : whole(count));

/** Exact below 100,000. */
export const formatCompact = (count: Maybe<number>) =>
  count == null ? UNKNOWN : Math.abs(count) < 100_000 ? whole(count) : compact(count);

export const formatPercent = (share: Maybe<number>) =>
  share == null || !Number.isFinite(share) ? UNKNOWN : (Math.abs(share) < 0.001 ? smallPercent : percent)(share);

export function formatDuration(ms: Maybe<number>): string {
  if (ms == null) return UNKNOWN;
  if (ms < 999.5) return `${ms < 10 ? whole(ms) : Math.round(ms)} ms`;
  if (ms < 59_950) return `${threeDigits(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return `${Math.floor(minutes / 1440)}d ${Math.floor((minutes % 1440) / 60)}h`;
}

export const formatBytes = (bytes: number) =>
  bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${threeDigits(bytes / 1e3)} kB` : `${threeDigits(bytes / 1e6)} MB`;

/** `pattern` is one of date-fns's. */
export const formatTime = (time: string | number, zone: string, pattern = "MMM d, HH:mm:ss") =>
  format(new Date(time), pattern, { in: tz(zone) });

export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** As short as can be, for a chart. */
export const formatAxisCount = (count: number) => compact(count);
