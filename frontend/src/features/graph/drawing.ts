import type { Tone } from "@/ui";

export type Link = { source: string; target: string };

/** What to draw. Starts and ends are not listed: they follow from the edges. */
export type Drawing = { nodes: DrawnNode[]; edges: DrawnEdge[] };

export type DrawnNode = {
  name: string;
  parent: string | null;
  /** Beside the name, such as "×3". */
  badge?: string;
  /** Under the name. */
  note?: string;
  tone?: Tone;
  /** From 0 to 1: how strongly the tone fills it. */
  heat?: number;
  unused?: boolean;
  running?: boolean;
  marked?: boolean;
};

export type DrawnEdge = Link & {
  label?: string;
  /** From 0 to 1: how thick it is. */
  weight?: number;
  tone?: Tone;
  unused?: boolean;
  marked?: boolean;
};

export const linkKey = ({ source, target }: Link) => JSON.stringify([source, target]);

/** "start", "end" or "resume" for the points where a graph or subgraph is entered and left. */
export const terminal = (name: string) => /(?:^|\/)__(start|end|resume)__$/.exec(name)?.[1];

export const displayName = (name: string) => name.replace(/__(start|end|resume)__$/, "$1");

export const linkName = ({ source, target }: Link) => `${displayName(source)} → ${displayName(target)}`;

export const shortName = ({ name, parent }: DrawnNode) => (parent ? name.slice(parent.length + 1) : name);

/** Adds the starts and ends, and leaves out what is inside a collapsed subgraph. */
export function visible({ nodes, edges }: Drawing, collapsed: ReadonlySet<string>): Drawing {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const points = new Map<string, DrawnNode>();
  for (const edge of edges) {
    for (const name of [edge.source, edge.target].filter((end) => !byName.has(end))) {
      const scope = name.slice(0, Math.max(0, name.lastIndexOf("/")));
      const unused = edge.unused && (points.get(name)?.unused ?? true);
      points.set(name, { name, parent: byName.has(scope) ? scope : null, unused });
    }
  }
  const hidden = ({ parent }: DrawnNode): boolean => !!parent && (collapsed.has(parent) || hidden(byName.get(parent)!));
  const shown = [...nodes, ...points.values()].filter((node) => !hidden(node));
  const parents = new Map(shown.map((node) => [node.name, node.parent]));
  const within = ({ source, target }: Link) => parents.has(source) && parents.get(source) === parents.get(target);
  return { nodes: shown, edges: edges.filter(within) };
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item))!.push(item);
  return groups;
}

export type Stretch = { steps: string[]; times: number };

/** Shortens a path by its repeats: a, b, a, b, c becomes (a, b) × 2, c. */
export function foldRepeats(steps: string[]): Stretch[] {
  const stretches: Stretch[] = [];
  for (let at = 0; at < steps.length;) {
    let best = { length: 1, times: 1 };
    for (let length = 1; at + 2 * length <= steps.length; length++) {
      let end = at + length;
      while (end < steps.length && steps[end] === steps[end - length]) end++;
      const times = Math.floor((end - at) / length);
      if (times > 1 && times * length > best.times * best.length) best = { length, times };
    }
    stretches.push({ steps: steps.slice(at, at + best.length), times: best.times });
    at += best.length * best.times;
  }
  return stretches;
}
