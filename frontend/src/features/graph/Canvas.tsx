import "./canvas.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight, MoveDown, MoveRight } from "lucide-react";
import { useState, type CSSProperties } from "react";
import { Button, Empty, Loaded } from "@/ui";
import { linkKey, linkName, shortName, terminal, visible } from "./drawing";
import type { Drawing, DrawnEdge, DrawnNode, Link } from "./drawing";
import { lay, plan, type Direction, type Layout } from "./layout";
import { arrow, type Box } from "./lines";
import { Viewport } from "./Viewport";

// Laying out more would freeze the page for seconds, and nobody could read the result.
const MAX_EDGES = 500;
// A larger graph opens with its subgraphs collapsed.
const MAX_OPEN_NODES = 16;

type Props = {
  drawing: Drawing;
  onNode?: (name: string) => void;
  onEdge?: (link: Link) => void;
};

export function Canvas({ drawing, onNode, onEdge }: Props) {
  const [direction, setDirection] = useState<Direction>("DOWN");
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const subgraphs = new Set(drawing.nodes.flatMap((node) => node.parent ?? []));
  const isOpen = (name: string) => opened.get(name) ?? drawing.nodes.length <= MAX_OPEN_NODES;
  const { nodes, edges } = visible(drawing, new Set([...subgraphs].filter((name) => !isOpen(name))));
  const graph = plan({ nodes, edges }, direction);
  const tooLarge = edges.length > MAX_EDGES;
  const layout = useQuery({
    queryKey: ["layout", graph],
    queryFn: () => lay(graph),
    staleTime: "static",
    placeholderData: keepPreviousData,
    enabled: !tooLarge,
  });
  if (tooLarge) return <Empty title="This graph is too large to draw">It has more than {MAX_EDGES} edges.</Empty>;

  const turn = (
    <Button
      variant="ghost"
      small
      icon={direction === "DOWN" ? MoveRight : MoveDown}
      label={direction === "DOWN" ? "Lay out left to right" : "Lay out top to bottom"}
      onClick={() => setDirection(direction === "DOWN" ? "RIGHT" : "DOWN")}
    />
  );
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const focus = nodes.find((node) => node.marked) ?? nodes.findLast((node) => node.running);
  return (
    <Loaded query={layout}>
      {({ width, height, boxes, lines }) => (
        <Viewport width={width} height={height} focus={boxes.get(focus?.name ?? "__start__")} tools={turn}>
          {[...boxes].map(
            ([name, box]) =>
              byName.has(name) && (
                <Node
                  key={name}
                  node={byName.get(name)!}
                  box={box}
                  open={subgraphs.has(name) ? isOpen(name) : undefined}
                  onToggle={() => setOpened(new Map(opened).set(name, !isOpen(name)))}
                  onSelect={onNode}
                />
              ),
          )}
          <Edges edges={edges} lines={lines} onSelect={onEdge} />
        </Viewport>
      )}
    </Loaded>
  );
}

type NodeProps = { node: DrawnNode; box: Box; open?: boolean; onToggle: () => void; onSelect?: (name: string) => void };

function Node({ node, box, open, onToggle, onSelect }: NodeProps) {
  const point = terminal(node.name);
  if (point)
    return (
      <span className={`graph-point ${point}`} style={box} data-unused={node.unused || undefined}>
        {point}
      </span>
    );
  return (
    <div
      className={`graph-node ${open ? "open" : open === false ? "closed" : ""}`}
      style={{ ...box, "--heat": node.heat ?? 0 } as CSSProperties}
      data-node={node.name}
      data-tone={node.tone}
      data-unused={node.unused || undefined}
      data-running={node.running || undefined}
      data-marked={node.marked || undefined}
    >
      {open !== undefined && (
        <button
          className="graph-toggle"
          aria-label={`${open ? "Collapse" : "Expand"} ${node.name}`}
          aria-expanded={open}
          onClick={onToggle}
        >
          {open ? <ChevronDown /> : <ChevronRight />}
        </button>
      )}
      <button className="graph-face" title={node.name} disabled={!onSelect} onClick={() => onSelect?.(node.name)}>
        <strong className="truncate">{shortName(node)}</strong>
        {node.note && <span className="graph-note truncate">{node.note}</span>}
        {node.badge && <span className="graph-badge">{node.badge}</span>}
      </button>
    </div>
  );
}

type EdgesProps = { edges: DrawnEdge[]; lines: Layout["lines"]; onSelect?: (link: Link) => void };

function Edges({ edges, lines, onSelect }: EdgesProps) {
  const placed = edges
    .filter((edge) => lines.has(linkKey(edge)))
    .map((edge) => ({ edge, key: linkKey(edge), ...lines.get(linkKey(edge))! }))
    .sort((a, b) => (a.edge.weight ?? 0) - (b.edge.weight ?? 0));
  const state = (edge: DrawnEdge) => ({
    "data-unused": edge.unused || undefined,
    "data-marked": edge.marked || undefined,
    "data-tone": edge.tone,
  });
  return (
    <>
      <svg className="graph-edges" aria-hidden>
        {placed.map(({ edge, key, points, loopsBack }) => {
          const thickness = 1.25 + 3.25 * (edge.weight ?? 0);
          const { line, head } = arrow(points, thickness);
          return (
            <g key={key} className={loopsBack ? "loop" : undefined} data-edge={linkName(edge)} {...state(edge)}>
              <path className="line" d={line} strokeWidth={thickness} />
              <path className="head" d={head} />
              {onSelect && <path className="reach" d={line} onClick={() => onSelect(edge)} />}
            </g>
          );
        })}
      </svg>
      {placed.map(
        ({ edge, key, label }) =>
          label &&
          edge.label && (
            <button
              key={key}
              className="graph-label"
              style={{ left: label.x, top: label.y }}
              title={linkName(edge)}
              aria-label={`${linkName(edge)}: ${edge.label}`}
              disabled={!onSelect}
              onClick={() => onSelect?.(edge)}
              {...state(edge)}
            >
              {edge.label}
            </button>
          ),
      )}
    </>
  );
}
