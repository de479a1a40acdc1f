import type { ElkPoint } from "elkjs/lib/elk-api";

export type Box = { left: number; top: number; width: number; height: number };

const CORNER = 14;
const LARGEST_JOG = 30;
const NODE_CORNER = 10;
const PORT_GAP = 11;

const distance = (a: ElkPoint, b: ElkPoint) => Math.hypot(b.x - a.x, b.y - a.y);

/** Slides a line's first point along its node, where that saves a small sidestep. */
export function straighten(points: ElkPoint[], node: Box, ports: Set<ElkPoint>): ElkPoint[] {
  const [first, from, to] = points;
  if (points.length < 4 || distance(from, to) > LARGEST_JOG) return points;
  const moved = { x: first.x + to.x - from.x, y: first.y + to.y - from.y };
  const [offset, side] = from.y === to.y ? [moved.x - node.left, node.width] : [moved.y - node.top, node.height];
  const crowded = [...ports].some((port) => port !== first && distance(port, moved) < PORT_GAP);
  if (crowded || offset < NODE_CORNER || offset > side - NODE_CORNER) return points;
  ports.delete(first);
  ports.add(moved);
  return [moved, ...points.slice(3)];
}

/** For a line of horizontal and vertical pieces. */
export function nearestOn(points: ElkPoint[], to: ElkPoint): ElkPoint {
  const between = (a: number, b: number, value: number) => [a, b, value].sort((low, high) => low - high)[1];
  return points
    .slice(1)
    .map((end, at) => ({ x: between(points[at].x, end.x, to.x), y: between(points[at].y, end.y, to.y) }))
    .reduce((best, point) => (distance(point, to) < distance(best, to) ? point : best));
}

function towards(from: ElkPoint, to: ElkPoint, length: number): ElkPoint {
  const share = length / (distance(from, to) || 1);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** SVG paths for a line with rounded corners, and for its arrowhead. */
export function arrow(points: ElkPoint[], thickness: number) {
  const [last, tip] = points.slice(-2);
  const base = towards(tip, last, 6 + thickness * 0.6);
  const route = [...points.slice(0, -1), base];
  const xy = ({ x, y }: ElkPoint) => `${x.toFixed(1)},${y.toFixed(1)}`;
  const corners = route.slice(1, -1).map((corner, index) => {
    const ends = [route[index], route[index + 2]];
    const [entry, exit] = ends.map((end) => towards(corner, end, Math.min(CORNER, distance(corner, end) / 2)));
    return `L${xy(entry)} Q${xy(corner)} ${xy(exit)}`;
  });
  const wing = (side: number) => ({ x: base.x + (tip.y - base.y) * side, y: base.y - (tip.x - base.x) * side });
  return {
    line: `M${xy(route[0])} ${corners.join(" ")} L${xy(base)}`,
    head: `M${xy(tip)} L${xy(wing(0.58))} L${xy(wing(-0.58))} Z`,
  };
}
