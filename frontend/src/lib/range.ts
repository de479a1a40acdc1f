import { tz } from "@date-fns/tz";
import { startOfDay, subDays } from "date-fns";
import { useNow } from "./clock";
import { useUrl } from "./url";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Milliseconds since the epoch; a missing end is open. */
type Bounds = { from?: number; to?: number };
type Preset = { label: string; bounds: (now: number, zone: string) => Bounds };

// Rounded, so that a request stays the same (and cached) for a while.
const last = (label: string, length: number, step: number): Preset => ({
  label,
  bounds: (now) => ({ from: Math.floor((now - length) / step) * step }),
});
const midnight = (daysAgo: number, now: number, zone: string) =>
  startOfDay(subDays(now, daysAgo, { in: tz(zone) })).getTime();
const lastDays = (days: number): Preset => ({
  label: `Last ${days} days`,
  bounds: (now, zone) => ({ from: midnight(days - 1, now, zone) }),
});

export const PRESETS = new Map<string, Preset>([
  ["15m", last("Last 15 minutes", 15 * MINUTE, MINUTE)],
  ["1h", last("Last hour", HOUR, MINUTE)],
  ["6h", last("Last 6 hours", 6 * HOUR, 15 * MINUTE)],
  ["24h", last("Last 24 hours", DAY, 15 * MINUTE)],
  ["today", { label: "Today", bounds: (now, zone) => ({ from: midnight(0, now, zone) }) }],
  [
    "yesterday",
    { label: "Yesterday", bounds: (now, zone) => ({ from: midnight(1, now, zone), to: midnight(0, now, zone) }) },
  ],
  ["3d", lastDays(3)],
  ["7d", lastDays(7)],
  ["14d", lastDays(14)],
  ["30d", lastDays(30)],
  ["90d", lastDays(90)],
  ["all", { label: "All time", bounds: () => ({}) }],
]);

const BROWSER_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const ZONES = [...new Set([BROWSER_ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])];

/** The one zone in which every time is shown and every day is cut. */
export function useZone(): string {
  const chosen = useUrl()[0].tz ?? localStorage.getItem("zone");
  // Browsers list different names for one zone (Asia/Kolkata, Asia/Calcutta), so ask whether it works.
  return chosen && (ZONES.includes(chosen) || !Number.isNaN(+tz(chosen)(0))) ? chosen : BROWSER_ZONE;
}

export const iso = (time: number | undefined) => (time === undefined ? undefined : new Date(time).toISOString());
const moment = (text = "") => (Number.isNaN(Date.parse(text)) ? undefined : Date.parse(text));

/** The range in the address: `range=24h`, or `from` and `to`. `params` is ready for the API. */
export function useRange(fallback = "all") {
  const [search] = useUrl();
  const zone = useZone();
  const now = useNow(MINUTE);
  const custom = { from: moment(search.from), to: moment(search.to) };
  const named = search.range && PRESETS.has(search.range) ? search.range : fallback;
  const preset = (custom.from ?? custom.to) === undefined ? named : undefined;
  const { from, to } = preset ? PRESETS.get(preset)!.bounds(now, zone) : custom;
  return { from, to, now, zone, preset, params: { from: iso(from), to: iso(to) } };
}
