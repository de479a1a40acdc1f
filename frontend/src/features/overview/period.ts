import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import type { Stats } from "@/api/types";
import { intervalFor, slotEdges } from "@/charts/slots";
import { term } from "@/features/traces/filter";
import { DAY, HOUR, iso, MINUTE, useRange } from "@/lib/range";
import { useParam, type Params, type Search } from "@/lib/url";

export type Extent = Schema<"Extent">;

/** The shortest range that holds all the data, up to two weeks, which leaves as much before it to compare with. */
export function fittingPreset({ first_at, last_at }: Extent, now: number): string {
  if (!first_at || !last_at) return "1h";
  if (now - Date.parse(last_at) > 5 * DAY) return "all";
  const lengths = { "15m": 15 * MINUTE, "1h": HOUR, "6h": 6 * HOUR, "24h": DAY, "3d": 2 * DAY, "7d": 6 * DAY };
  return Object.entries(lengths).find(([, length]) => now - Date.parse(first_at) < length)?.[0] ?? "14d";
}

/** What the overview covers: its range cut into slots, the range before it, and the chosen agent. */
export function usePeriod(extent: Extent, fallback: string) {
  const range = useRange(fallback);
  const [agent] = useParam("agent");
  const lastAt = extent.last_at ? Date.parse(extent.last_at) + 1 : range.now;
  const end =
    range.to ?? (range.from === undefined ? lastAt : Math.max(range.now, Math.min(lastAt, range.now + MINUTE)));
  const start = range.from ?? Math.min(extent.first_at ? Date.parse(extent.first_at) : end, end - 15 * MINUTE);
  const interval = intervalFor(end - start);
  const length = Math.ceil((end - start) / MINUTE) * MINUTE;
  const ownRange: Search = range.preset ? { range: range.preset } : range.params;

  return {
    agent,
    interval,
    edges: slotEdges(start, end, interval, range.zone),
    range: range.params,
    params: { ...range.params, agent, timezone: range.zone } as Params,
    before: range.from === undefined ? undefined : { from: iso(start - length), to: iso(start), agent },
    /** The search for a link to this period's traces. */
    traces: (filter = "", more: Search = {}): Search => ({
      ...("from" in more || "range" in more ? {} : ownRange),
      filter: `${agent && !filter.startsWith("agent:") ? term("agent", agent) : ""} ${filter}`.trim(),
      ...more,
    }),
  };
}

export type Period = ReturnType<typeof usePeriod>;

export const SLOWLY = { live: ["traces"], everyMs: 3000, keepPrevious: true };

export const useStats = (period: Period, more: Params) => useApi<Stats>("stats", { ...period.params, ...more }, SLOWLY);
