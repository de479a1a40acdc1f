import type { Schema } from "@/api/client";
import { formatCompact, formatCost, formatCount, formatDuration, formatPercent, plural } from "@/lib/format";
import type { Tone } from "@/ui";
import { groupBy, linkKey, terminal, type Drawing } from "./drawing";

type Node = Schema<"GraphNode">;
type Measure = { label: string; tone: Tone; value: (node: Node) => number; note: (node: Node) => string };

function costNote({ model_calls, cost_usd, unpriced_calls }: Node) {
  if (!model_calls) return "no model calls";
  return cost_usd === null ? "unpriced" : formatCost(cost_usd) + (unpriced_calls ? "+" : "");
}

export const MEASURES: Record<string, Measure> = {
  cost: { label: "Cost", tone: "warn", value: (node) => Number(node.cost_usd), note: costNote },
  latency: {
    label: "p95 latency",
    tone: "warn",
    value: (node) => node.p95_ms ?? 0,
    note: (node) => `p95 ${formatDuration(node.p95_ms)}`,
  },
  errors: {
    label: "Errors",
    tone: "bad",
    value: (node) => node.errors / (node.visits || 1),
    note: ({ errors, visits }) => (errors ? `${formatPercent(errors / visits)} failed` : "no errors"),
  },
  visits: {
    label: "Visits",
    tone: "accent",
    value: (node) => node.visits,
    note: (node) => plural(node.visits, "visit"),
  },
};

/** The nodes and the edges' keys to mark. */
export type Marks = { nodes: string[]; edges: string[] };

export function pathMarks(steps: string[][]): Marks {
  const stops = [["__start__"], ...steps, ["__end__"]];
  const between = (sources: string[], targets: string[]) =>
    sources.flatMap((source) => targets.map((target) => linkKey({ source, target })));
  return { nodes: steps.flat(), edges: stops.slice(1).flatMap((targets, index) => between(stops[index], targets)) };
}

export function summedDrawing(graph: Schema<"AgentGraph">, measure: Measure, counts: boolean, marks?: Marks): Drawing {
  const hottest = Math.max(...graph.nodes.map(measure.value)) || 1;
  const busiest = Math.max(1, ...graph.edges.map((edge) => edge.count));
  const nodes = graph.nodes.map((node) => ({
    ...node,
    badge: node.visits && measure !== MEASURES.visits ? `×${formatCompact(node.visits)}` : undefined,
    note: node.visits ? measure.note(node) : "never ran",
    tone: measure.tone,
    heat: Math.sqrt(measure.value(node) / hottest),
    unused: !node.visits,
    marked: marks?.nodes.includes(node.name),
  }));
  const share = shareLabels(graph);
  const edges = graph.edges.map((edge) => ({
    ...edge,
    label: !edge.count ? undefined : counts ? formatCompact(edge.count) : share(edge),
    weight: edge.count / busiest,
    unused: !edge.count,
    marked: marks?.edges.includes(linkKey(edge)),
  }));
  return { nodes, edges };
}

/** A node that forks takes several edges at once, so they show how often each is taken per visit, not a probability. */
function shareLabels({ runs, nodes, edges }: Schema<"AgentGraph">) {
  const visits = new Map(nodes.map((node) => [node.name, node.visits]));
  const exits = groupBy(edges, (edge) => edge.source);
  return ({ source, count, probability }: Schema<"GraphEdge">) => {
    const entered = visits.get(terminal(source) ? source.replace(/\/?[^/]*$/, "") : source) ?? runs;
    const taken = exits.get(source)!.reduce((sum, edge) => sum + edge.count, 0);
    if (entered && taken > entered) return `×${formatCount(count / entered)}`;
    return probability < 1 ? formatPercent(probability) : undefined;
  };
}
