/** Turns a trace's spans into the rows to draw. Nothing here recurses: a chain of spans may be thousands deep. */

export type TreeSpan = {
  id: string;
  parent_id: string | null;
  name: string;
  kind: string;
  status: string;
  cost_usd: string | null;
  unpriced_calls: number;
  input_tokens: number | null;
  output_tokens: number | null;
};

export type Branch<Span extends TreeSpan> = {
  span: Span;
  parent?: Branch<Span>;
  children: Branch<Span>[];
  /** With everything below it. */
  total: { cost: number; tokens: number; unpriced: number };
};

export type Row<Span extends TreeSpan> = Branch<Span> & { depth: number; above?: string; openable: boolean };

/** Every span once, parents first. A span whose parent is missing, or is its own descendant, is a root. */
export function buildTree<Span extends TreeSpan>(spans: Span[]): Branch<Span>[] {
  const branches = new Map<string | null, Branch<Span>>();
  for (const span of spans) {
    const tokens = (span.input_tokens ?? 0) + (span.output_tokens ?? 0);
    branches.set(span.id, {
      span,
      children: [],
      total: { cost: Number(span.cost_usd), tokens, unpriced: span.unpriced_calls },
    });
  }
  for (const branch of branches.values()) {
    branch.parent = branches.get(branch.span.parent_id);
    branch.parent?.children.push(branch);
  }

  const ordered = new Set<Branch<Span>>();
  const roots = [...branches.values()].filter((branch) => !branch.parent);
  for (const root of [...roots, ...branches.values()]) {
    if (ordered.has(root)) continue;
    if (root.parent) root.parent.children = root.parent.children.filter((child) => child !== root);
    root.parent = undefined;
    for (const stack = [root]; stack.length;) {
      const branch = stack.pop()!;
      ordered.add(branch);
      for (const child of branch.children.toReversed()) stack.push(child);
    }
  }

  for (const { parent, total } of [...ordered].reverse()) {
    if (!parent) continue;
    parent.total.cost += total.cost;
    parent.total.tokens += total.tokens;
    parent.total.unpriced += total.unpriced;
  }
  return [...ordered];
}

const FRAMEWORK = new RegExp(
  [
    "^Runnable[A-Z]|^Prompt$|PromptTemplate$|OutputParser$", // LangChain's wrappers
    "^Channel(Write|Read)|^Branch<|^(_write|_route|__start__|LangGraph)$", // LangGraph's bookkeeping
    "^(should_continue|tools_condition|call_model|model_to_tools|tools_to_model)$", // inside its ready-made agents
  ].join("|"),
);

/** A span that the framework made and that says nothing of its own: not a root, not where an error began. */
export function isPlumbing({ span, parent, children }: Branch<TreeSpan>): boolean {
  if (!parent || (span.status === "error" && !children.some((child) => child.span.status === "error"))) return false;
  return span.kind === "node"
    ? span.name === "__start__"
    : ["other", "agent"].includes(span.kind) && FRAMEWORK.test(span.name);
}

type View<Span extends TreeSpan> = {
  /** Its children take its place. */
  hidden: (branch: Branch<Span>) => boolean;
  closed: ReadonlySet<string>;
};

export function visibleRows<Span extends TreeSpan>(tree: Branch<Span>[], { hidden, closed }: View<Span>): Row<Span>[] {
  const rows: Row<Span>[] = [];
  // For each span, the row under which its children go.
  const holders = new Map<Branch<Span> | undefined, Row<Span> | undefined>();
  for (const branch of tree) {
    const holder = holders.get(branch.parent);
    holders.set(branch, holder);
    if (hidden(branch)) continue;
    if (holder) holder.openable = true;
    if (holder && closed.has(holder.span.id)) continue;
    const row = { ...branch, depth: holder ? holder.depth + 1 : 0, above: holder?.span.id, openable: false };
    holders.set(branch, row);
    rows.push(row);
  }
  return rows;
}

export function ancestorsOf<Span extends TreeSpan>(branches: Branch<Span>[]): Set<Branch<Span>> {
  const found = new Set<Branch<Span>>();
  for (const branch of branches) {
    for (let above = branch.parent; above && !found.has(above); above = above.parent) found.add(above);
  }
  return found;
}

/** In milliseconds since the epoch. */
export function timeBounds(spans: { started_at: string; duration_ms: number | null }[]) {
  let [start, end] = [Infinity, -Infinity];
  for (const span of spans) {
    const started = startOf(span);
    start = Math.min(start, started);
    end = Math.max(end, started + (span.duration_ms ?? 0));
  }
  return { start, end };
}

/** `Date` drops microseconds, and a whole run may take only a few thousand. */
export const startOf = ({ started_at }: { started_at: string }) =>
  Date.parse(started_at) + Number(`0.${/\.\d{3}(\d+)/.exec(started_at)?.[1] ?? 0}`);

/** The span in which a run's error or interrupt began. For any other run, its root. */
export function whereItEnded<Span extends TreeSpan>(root: Branch<Span> | undefined): Branch<Span> | undefined {
  if (root?.span.status !== "error" && root?.span.status !== "interrupted") return root;
  for (let branch = root; ;) {
    const last = branch.children.at(-1);
    if (last?.span.status !== root.span.status) return branch;
    branch = last;
  }
}
