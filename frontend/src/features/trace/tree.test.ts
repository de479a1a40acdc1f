import { expect, test } from "vitest";
import { buildTree, isPlumbing, startOf, visibleRows, type TreeSpan } from "./tree";

const span = (id: string, parent_id: string | null, more: Partial<TreeSpan> = {}): TreeSpan => ({
  id,
  parent_id,
  name: id,
  kind: "other",
  status: "ok",
  cost_usd: "0",
  unpriced_calls: 0,
  input_tokens: 0,
  output_tokens: 0,
  ...more,
});

const outline = (spans: TreeSpan[], closed: string[] = []) =>
  visibleRows(buildTree(spans), { hidden: isPlumbing, closed: new Set(closed) }).map(
    (row) => "-".repeat(row.depth) + row.span.id,
  );

test("a span whose parent never came is a root, and a child may come before its parent", () => {
  expect(outline([span("early", "root"), span("root", null), span("orphan", "gone")])).toEqual([
    "root",
    "-early",
    "orphan",
  ]);
});

test("plumbing hands its children to its parent, unless an error began in it", () => {
  const spans = [
    span("root", null),
    span("RunnableSequence", "root", { status: "error" }),
    span("chat", "RunnableSequence", { kind: "model" }),
    span("JsonOutputParser", "RunnableSequence", { status: "error" }),
  ];
  expect(outline(spans)).toEqual(["root", "-chat", "-JsonOutputParser"]);
  expect(outline(spans, ["root"])).toEqual(["root"]);
});

test("a chain of 50,000 spans overflows no stack", () => {
  const chain = Array.from({ length: 50_000 }, (_, index) => span(`${index}`, `${index - 1}`, { input_tokens: 1 }));
  expect(buildTree(chain)[0].total.tokens).toBe(50_000);
});

test("whatever the parents, cycles included, each span is shown and counted once", () => {
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 300; round++) {
    const size = 1 + below(25);
    const spans = Array.from({ length: size }, (_, index) =>
      span(`${index}`, `${below(size + 2)}`, { output_tokens: 3 }),
    );
    const rows = visibleRows(buildTree(spans), { hidden: () => false, closed: new Set() });
    expect(rows.map((row) => row.span.id).sort()).toEqual(spans.map(({ id }) => id).sort());
    expect(rows.reduce((sum, row) => sum + (row.depth ? 0 : row.total.tokens), 0)).toBe(3 * size);
  }
});

test("start times keep their microseconds", () => {
  expect(startOf({ started_at: "1970-01-01T00:00:01.002500Z" })).toBe(1002.5);
  expect(startOf({ started_at: "1970-01-01T00:00:01Z" })).toBe(1000);
});
