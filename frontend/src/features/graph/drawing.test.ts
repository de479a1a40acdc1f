import { expect, test } from "vitest";
import { foldRepeats, linkKey, visible } from "./drawing";
import { lay, plan } from "./layout";

const link = (source: string, target: string) => ({ source, target });
const drawing = {
  nodes: [
    { name: "plan", parent: null },
    { name: "team", parent: null },
    { name: "team/work", parent: "team" },
  ],
  edges: [
    link("__start__", "plan"),
    link("plan", "team"),
    link("team", "plan"),
    link("plan", "__end__"),
    link("team/__start__", "team/work"),
    link("team/work", "team/work"),
  ],
};

test("a path's repeats fold, and unfold to the same path", () => {
  expect(foldRepeats([..."sababac"]).map(({ steps, times }) => steps.join("") + times)).toEqual([
    "s1",
    "ab2",
    "a1",
    "c1",
  ]);
  for (let seed = 0; seed < 500; seed++) {
    const path = (seed * 7919).toString(3);
    expect(foldRepeats([...path]).reduce((text, { steps, times }) => text + steps.join("").repeat(times), "")).toBe(
      path,
    );
  }
});

test("a collapsed subgraph hides its nodes, edges and start", () => {
  const { nodes, edges } = visible(drawing, new Set(["team"]));
  expect(nodes.map((node) => node.name)).toEqual(["plan", "team", "__start__", "__end__"]);
  expect(edges).toHaveLength(4);
});

test("the layout ignores the order of listing, and keeps a subgraph's nodes inside it", async () => {
  const reversed = { nodes: drawing.nodes.toReversed(), edges: drawing.edges.toReversed() };
  const [first, second] = await Promise.all(
    [drawing, reversed].map((each) => lay(plan(visible(each, new Set()), "DOWN"))),
  );
  expect(second).toEqual(first);
  const [start, outer, inner] = ["__start__", "team", "team/work"].map((name) => first.boxes.get(name)!);
  expect(start.top).toBeLessThan(outer.top);
  expect(inner.top).toBeGreaterThan(outer.top);
  expect(inner.top + inner.height).toBeLessThan(outer.top + outer.height);

  const loop = first.lines.get(linkKey(link("team/work", "team/work")))!;
  expect(loop.loopsBack).toBe(true);
  expect(Math.min(...loop.points.map(({ x }) => Math.abs(x - loop.label!.x)))).toBeGreaterThan(20);
}, 30_000);
