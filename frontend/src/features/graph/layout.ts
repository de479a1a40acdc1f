import type { ElkNode, ElkPoint } from "elkjs/lib/elk-api";
import { groupBy, linkKey, shortName, terminal, type Drawing, type DrawnNode, type Link } from "./drawing";
import { nearestOn, straighten, type Box } from "./lines";

export type Direction = "DOWN" | "RIGHT";
export type Layout = {
  width: number;
  height: number;
  boxes: Map<string, Box>;
  lines: Map<string, { points: ElkPoint[]; label?: ElkPoint; loopsBack: boolean }>;
};

// Sizes depend on names alone, so the drawing holds still while its numbers change.
const LABEL = { width: 44, height: 18 };
const LETTER_WIDTH = 7.4;

function size(node: DrawnNode) {
  if (terminal(node.name)) return { width: 58, height: 22 };
  const letters = [...shortName(node)].reduce((sum, letter) => sum + (letter > "\u2e80" ? 2 : 1), 0);
  return { width: Math.min(260, Math.max(146, Math.round(letters * LETTER_WIDTH) + 70)), height: 48 };
}

const options = (direction: Direction, top: number) => ({
  "elk.algorithm": "layered",
  "elk.direction": direction,
  "elk.padding": `[top=${top},left=18,bottom=16,right=18]`,
  "elk.json.shapeCoords": "ROOT",
  "elk.json.edgeCoords": "ROOT",
  "elk.separateConnectedComponents": "false",
  "elk.spacing.nodeNode": "26",
  "elk.spacing.nodeSelfLoop": "26",
  "elk.spacing.edgeNode": "18",
  "elk.spacing.edgeEdge": "10",
  "elk.spacing.edgeLabel": "3",
  "elk.layered.spacing.nodeNodeBetweenLayers": "14",
  "elk.layered.spacing.edgeNodeBetweenLayers": "14",
  "elk.layered.spacing.edgeEdgeBetweenLayers": "8",
  // Walking from the start makes the edges that go back the ones that a person would call loops.
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
  "elk.layered.nodePlacement.strategy": "BRANDES_KOEPF",
  "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
});

/** What ELK needs of a drawing. Equal topologies give equal plans, in whatever order they were listed. */
export function plan({ nodes, edges }: Drawing, direction: Direction): ElkNode {
  const byId = <Item extends { id: string }>(items: Item[]) => items.sort((a, b) => (a.id < b.id ? -1 : 1));
  const members = groupBy(nodes, (node) => node.parent);
  const parents = new Map(nodes.map((node) => [node.name, node.parent]));
  const inner = groupBy(edges, (edge) => parents.get(edge.source));

  const exits = groupBy(edges, (edge) => edge.source);
  // The only way out of a start, or a node's only way to the end, has nothing to say that the node doesn't.
  const labelSize = ({ source, target }: Link) =>
    exits.get(source)!.length === 1 && (terminal(source) || terminal(target)) ? { width: 0, height: 0 } : LABEL;

  const contents = (parent: string | null) => ({
    children: byId(members.get(parent)?.map(describe) ?? []),
    edges: byId(
      (inner.get(parent) ?? []).map((edge) => ({
        id: linkKey(edge),
        sources: [`:${edge.source}`],
        targets: [`:${edge.target}`],
        // A label would hide all of a node's loop to itself, so there it stands beside the line.
        labels: [
          {
            text: "-",
            ...labelSize(edge),
            layoutOptions: { "elk.edgeLabels.inline": `${edge.source !== edge.target}` },
          },
        ],
      })),
    ),
  });

  function describe(node: DrawnNode): ElkNode {
    const id = `:${node.name}`;
    if (!members.has(node.name)) return { id, ...size(node) };
    const wide = size(node).width + 96;
    // ELK reads a minimum size in the frame of a graph that flows to the right.
    const least = direction === "DOWN" ? `(0,${wide})` : `(${wide},0)`;
    const sizing = { "elk.nodeSize.constraints": "MINIMUM_SIZE", "elk.nodeSize.minimum": least };
    return { id, layoutOptions: { ...options(direction, 46), ...sizing }, ...contents(node.name) };
  }

  return { id: "root", layoutOptions: options(direction, 16), ...contents(null) };
}

export async function lay(graph: ElkNode): Promise<Layout> {
  const { default: ELK } = await import("elkjs/lib/elk.bundled.js");
  const root = await new ELK().layout(structuredClone(graph));
  const layout: Layout = { width: root.width ?? 0, height: root.height ?? 0, boxes: new Map(), lines: new Map() };
  const along = graph.layoutOptions!["elk.direction"] === "DOWN" ? "top" : "left";

  function collect({ children = [], edges = [] }: ElkNode) {
    for (const child of children) {
      const { x = 0, y = 0, width = 0, height = 0 } = child;
      layout.boxes.set(child.id.slice(1), { left: x, top: y, width, height });
      collect(child);
    }
    const ports = new Set(edges.flatMap(({ sections }) => [sections![0].startPoint, sections![0].endPoint]));
    for (const { id, sources, targets, sections, labels } of edges) {
      const [source, target] = [sources, targets].map(([end]) => layout.boxes.get(end.slice(1))!);
      const { startPoint, bendPoints = [], endPoint } = sections![0];
      const left = straighten([startPoint, ...bendPoints, endPoint], source, ports);
      const points = straighten(left.toReversed(), target, ports).toReversed();
      const { x = 0, y = 0, width } = labels![0];
      const centre = { x: x + LABEL.width / 2, y: y + LABEL.height / 2 };
      const label = !width ? undefined : source === target ? centre : nearestOn(points, centre);
      layout.lines.set(id, { points, label, loopsBack: target[along] <= source[along] });
    }
  }

  collect(root);
  return layout;
}
