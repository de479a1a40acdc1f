import type { Schema } from "@/api/client";
import { linkKey, linkName } from "./drawing";
import { pathMarks, type Marks } from "./summedDrawing";

/** Something on the page whose runs can be listed. `filter` finds them, and names it in the address. */
export type Pick = { title: string; filter: string; marks: Marks };

export const term = (name: string, value: string) =>
  `${name}:${/^[\w./>-]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;

export const nodePick = (name: string): Pick => ({
  title: name,
  filter: term("node", name),
  marks: { nodes: [name], edges: [] },
});

export const edgePick = (edge: { source: string; target: string }): Pick => ({
  title: linkName(edge),
  filter: term("edge", `${edge.source}>${edge.target}`),
  marks: { nodes: [], edges: [linkKey(edge)] },
});

export const pathPick = ({ id, steps }: Schema<"GraphPath">): Pick => ({
  title: "Path",
  filter: term("path", id),
  marks: pathMarks(steps),
});

export const endingPick = ({ node, status }: Schema<"GraphEnding">): Pick => ({
  title: `Ended at ${node}: ${status}`,
  filter: `${term("ending", node)} ${term("status", status)}`,
  marks: { nodes: [node], edges: [] },
});

export const picks = (graph: Schema<"AgentGraph">) => [
  ...graph.nodes.map((node) => nodePick(node.name)),
  ...graph.edges.map(edgePick),
  ...graph.paths.map(pathPick),
  ...graph.endings.map(endingPick),
];
