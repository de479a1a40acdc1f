import { tz, tzOffset } from "@date-fns/tz";
import { addDays, addMonths, addWeeks, startOfDay, startOfISOWeek, startOfMonth } from "date-fns";
import { DAY, HOUR, MINUTE } from "@/lib/range";

const LENGTHS = { minute: MINUTE, quarter_hour: 15 * MINUTE, hour: HOUR, day: DAY, week: 7 * DAY, month: 30 * DAY };
export type Interval = keyof typeof LENGTHS;

const CALENDAR = {
  day: { start: startOfDay, add: addDays },
  week: { start: startOfISOWeek, add: addWeeks },
  month: { start: startOfMonth, add: addMonths },
};

// Three months by the day: any more, and a bar in a small chart is a hairline.
const MOST_SLOTS = 92;

/** The finest interval that fits. */
export const intervalFor = (lengthMs: number) =>
  (Object.keys(LENGTHS) as Interval[]).find((interval) => lengthMs / LENGTHS[interval] <= MOST_SLOTS) ?? "month";

/** The edges of the slots that cover `from` to `to`, cut as the server cuts them in that zone. */
export function slotEdges(from: number, to: number, interval: Interval, zone: string): number[] {
  const within = { in: tz(zone) };
  const calendar = CALENDAR[interval as keyof typeof CALENDAR];
  const length = LENGTHS[interval];
  const offset = tzOffset(zone, new Date(from)) * MINUTE;
  const edges = [calendar ? +calendar.start(from, within) : Math.floor((from + offset) / length) * length - offset];
  do {
    const last = edges.at(-1)!;
    edges.push(calendar ? +calendar.start(calendar.add(last, 1, within), within) : last + length);
  } while (edges.at(-1)! < to);
  return edges;
}

/** One entry for each slot: its point, if it has one. */
export function intoSlots<Point extends { start: string }>(edges: number[], points: Point[]): (Point | undefined)[] {
  const slots = edges.slice(1).map((): Point | undefined => undefined);
  for (const point of points) {
    const start = Date.parse(point.start);
    const slot = edges.findLastIndex((edge) => edge <= start);
    if (slot >= 0 && slot < slots.length) slots[slot] = point;
  }
  return slots;
}
