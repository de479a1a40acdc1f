import { expect, test } from "vitest";
import { formatCost, formatDuration, formatPercent } from "./format";

test.each([
  ["0.001", "$0.001"],
  ["0.04340025", "$0.0434"],
  ["0.00000042", "$0.00000042"],
  ["0.5", "$0.50"],
  ["0.9999", "$1.00"],
  ["1234.567", "$1,234.57"],
  ["0", "$0"],
  [null, "–"],
])("a cost of %s reads %s", (usd, text) => expect(formatCost(usd)).toBe(text));

test.each([
  [0.42, "0.4 ms"],
  [999.7, "1 s"],
  [59_990, "1m 0s"],
  [119_900, "2m 0s"],
  [3_599_900, "1h 0m"],
  [3 * 86_400_000, "3d 0h"],
  [null, "–"],
])("%s ms reads %s", (ms, text) => expect(formatDuration(ms)).toBe(text));

test("a rare error is not rounded to none, and a share of nothing is unknown", () => {
  expect([formatPercent(0.0002), formatPercent(Number.NaN)]).toEqual(["0.02%", "–"]);
});
