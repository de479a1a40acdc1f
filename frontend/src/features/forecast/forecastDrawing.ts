import type { Drawing, DrawnEdge } from "@/features/graph/drawing";
import { formatPercent } from "@/lib/format";
import type { Forecast } from "./question";

/** The routes that were simulated, with each node's visits. A stage of parallel nodes is drawn as one. */
export function forecastDrawing({ changed_routes: routes, visits }: Forecast): Drawing {
  const perRun = (stage: string) => visits[stage] ?? Math.min(...stage.split(" + ").map((node) => visits[node] ?? 0));
  const most = Math.max(...Object.keys(routes.nodes).map(perRun));
  const branch = (source: string, next: Record<string, number>, visited: number): DrawnEdge[] =>
    Object.entries(next).map(([target, share]) => ({
      source,
      target,
      label: share < 1 ? formatPercent(share) : undefined,
      weight: (visited * share) / most,
      unused: !(visited * share),
    }));

  const edges = branch("__start__", routes.start, 1);
  const nodes = Object.entries(routes.nodes).map(([name, { next, max_visits, then = "__end__" }]) => {
    edges.push(...branch(name, next, perRun(name)));
    if (max_visits && !Object.hasOwn(next, then))
      edges.push({ source: name, target: then, label: "at cap", tone: "warn" });
    return {
      name,
      parent: null,
      badge: max_visits ? `≤${max_visits}` : undefined,
      note: `${+perRun(name).toFixed(2)} per run`,
      tone: "accent" as const,
      heat: perRun(name) / most,
      unused: !perRun(name),
    };
  });
  return { nodes, edges };
}
