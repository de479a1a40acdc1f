import { expect, test } from "vitest";
import { intoSlots, slotEdges, type Interval } from "./slots";

const edges = (from: string, to: string, interval: Interval, zone: string) =>
  slotEdges(Date.parse(from), Date.parse(to), interval, zone).map((edge) => new Date(edge).toISOString().slice(5, 16));

test("days follow the zone's clock change", () => {
  expect(edges("2026-03-07T20:00Z", "2026-03-09T12:00Z", "day", "America/Los_Angeles")).toEqual([
    "03-07T08:00",
    "03-08T08:00",
    "03-09T07:00",
    "03-10T07:00",
  ]);
});

test("hours begin on the hour in a zone that is off by 45 minutes", () => {
  expect(edges("2026-08-03T10:00Z", "2026-08-03T11:00Z", "hour", "Asia/Kathmandu")).toEqual([
    "08-03T09:15",
    "08-03T10:15",
    "08-03T11:15",
  ]);
});

test("a slot with no point is a gap", () => {
  const point = { start: new Date(2000).toISOString() };
  expect(intoSlots([0, 1000, 2000, 3000], [point, { start: new Date(3000).toISOString() }])).toEqual([
    undefined,
    undefined,
    point,
  ]);
});
