import type { Schema } from "@/api/client";
import { formatCost, formatDuration } from "@/lib/format";
import type { Tone } from "@/ui";
import { groupBy, linkKey, terminal, type Drawing, type DrawnNode } from "./drawing";

type Step = Schema<"RunStep">;

const TONES: Record<string, Tone> = { error: "bad", stopped: "bad", interrupted: "warn", incomplete: "warn" };

/** The run as it stood when step `at` began or, with no `at`, as it stands now. */
export function runDrawing(graph: Schema<"RunGraph">, at?: number): Drawing {
  const steps = graph.steps.slice(0, (at ?? Infinity) + 1);
  const current = at === undefined ? undefined : graph.steps[at];
  const byNode = groupBy(steps, (step) => step.node);
  const taken = new Map<string, number>();
  const take = (source: string, target: string) => {
    const key = linkKey({ source, target });
    taken.set(key, (taken.get(key) ?? 0) + 1);
  };
  for (const step of current ? steps : []) {
    for (const source of step.came_from) take(source, step.node);
    for (const target of step.next.filter(terminal)) take(step.node, target);
  }

  const edges = graph.edges.map((edge) => {
    const count = current ? (taken.get(linkKey(edge)) ?? 0) : edge.count;
    return {
      ...edge,
      label: count > 1 ? `×${count}` : undefined,
      weight: count && Math.min(1, 0.2 + Math.log(count) / 4),
      unused: !count,
      marked: current?.node === edge.source && current.next.includes(edge.target),
    };
  });
  const nodes = graph.nodes.map((node) => ({
    ...node,
    ...describe(byNode.get(node.name) ?? []),
    running: node.running > 0,
    marked: current?.node === node.name,
  }));
  return { nodes, edges };
}

function describe(visits: Step[]): Partial<DrawnNode> {
  if (!visits.length) return { unused: true };
  const notable = visits.findLast((step) => step.status !== "ok")?.status;
  const sum = (value: (step: Step) => number) => visits.reduce((total, step) => total + value(step), 0);
  const time = formatDuration(sum((step) => step.duration_ms ?? 0));
  const cost = visits.some((step) => step.cost_usd) && formatCost(sum((step) => Number(step.cost_usd)));
  return {
    badge: `×${visits.length}`,
    note: [notable ?? time, cost].filter(Boolean).join(" · "),
    tone: TONES[notable ?? ""] ?? "accent",
    heat: notable ? 0.9 : 0.35,
  };
}
