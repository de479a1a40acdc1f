import { ChevronDown, ChevronRight } from "lucide-react";
import type { Span } from "@/api/types";
import { Cost, Duration, Status, Tokens } from "@/ui";
import { KindIcon } from "./KindIcon";
import { startOf, type Row } from "./tree";

const INDENT_PX = 14;
// Any deeper, and the name would be pushed out of sight.
const DEEPEST_INDENT = 10;

type Props = {
  row: Row<Span>;
  top: number;
  scale: { start: number; end: number };
  open: boolean;
  selected: boolean;
  matched: boolean;
  onSelect: () => void;
  onToggle: () => void;
};

/** The cost of a span with everything below it. Nothing, where no model was called. */
export function BranchCost({ total: { cost, tokens, unpriced } }: Pick<Row<Span>, "total">) {
  if (!tokens && !cost && !unpriced) return null;
  // Money has twelve decimals. Any more are left over from adding doubles.
  return (
    <Cost
      usd={cost || !unpriced ? cost.toFixed(12).replace(/\.?0+$/, "") : null}
      unpriced={unpriced}
      noUsage={!tokens}
    />
  );
}

export function SpanRow({ row, top, scale, open, selected, matched, onSelect, onToggle }: Props) {
  const { span, total } = row;
  const started = startOf(span);
  const elapsed = span.duration_ms ?? scale.end - started;
  const percent = (ms: number) => `${(100 * ms) / (scale.end - scale.start || 1)}%`;
  const Chevron = open ? ChevronDown : ChevronRight;

  return (
    <div
      className="span-row"
      role="treeitem"
      aria-level={row.depth + 1}
      aria-selected={selected}
      aria-expanded={row.openable ? open : undefined}
      data-kind={span.kind}
      data-status={span.status}
      style={{ top }}
      onClick={onSelect}
    >
      <span className="span-name" style={{ paddingLeft: Math.min(row.depth, DEEPEST_INDENT) * INDENT_PX }}>
        <span className="span-toggle" onClick={row.openable ? onToggle : undefined}>
          {row.openable && <Chevron />}
        </span>
        <KindIcon kind={span.kind} />
        <span className={`truncate ${matched ? "matched" : ""}`} title={span.name}>
          {(span.kind === "model" && span.model) || span.name}
        </span>
        {span.repeat_of && <span className="muted small">repeat</span>}
        {span.status !== "ok" && <Status status={span.status} />}
      </span>
      <span className="span-tokens">{total.tokens > 0 && <Tokens count={total.tokens} />}</span>
      <span>
        <BranchCost total={total} />
      </span>
      <span>
        <Duration ms={span.status === "running" ? elapsed : span.duration_ms} />
      </span>
      <span className="span-track">
        <i style={{ left: percent(started - scale.start), width: percent(elapsed) }}>
          {span.first_token_ms != null && (
            <b style={{ width: `${Math.min(100, (100 * span.first_token_ms) / elapsed)}%` }} />
          )}
        </i>
      </span>
    </div>
  );
}
