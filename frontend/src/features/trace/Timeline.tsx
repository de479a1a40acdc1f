import "./timeline.css";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronsDownUp, ChevronsUpDown, SearchX } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import type { Span, TraceDetail } from "@/api/types";
import { useNow } from "@/lib/clock";
import { formatCount } from "@/lib/format";
import { useKeys } from "@/lib/keys";
import { HOUR } from "@/lib/range";
import { useParam } from "@/lib/url";
import { Button, Checkbox, Empty } from "@/ui";
import { SpanRow } from "./SpanRow";
import { SpanSearch, useSpanSearch } from "./SpanSearch";
import { ancestorsOf, isPlumbing, timeBounds, visibleRows, type Branch } from "./tree";

const ROW_PX = 28;

type Props = { trace: TraceDetail; tree: Branch<Span>[]; selected?: Branch<Span>; onSelect: (id: string) => void };

export function Timeline({ trace, tree, selected, onSelect }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [plumbing, setPlumbing] = useParam("plumbing");
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const matches = useSpanSearch(trace);
  const selectedId = selected?.span.id;

  const folded = useMemo(() => new Set(tree.filter(isPlumbing)), [tree]);
  const foldedButSelected = selected && folded.has(selected) ? selected : undefined;
  const rows = useMemo(() => {
    if (!matches)
      return visibleRows(tree, {
        closed,
        hidden: (branch) => !plumbing && folded.has(branch) && branch !== foldedButSelected,
      });
    const around = ancestorsOf(tree.filter(({ span }) => matches.has(span.id)));
    return visibleRows(tree, {
      closed,
      hidden: (branch) => !matches.has(branch.span.id) && (!around.has(branch) || folded.has(branch)),
    });
  }, [tree, closed, plumbing, folded, foldedButSelected, matches]);

  const running = trace.status === "running";
  const now = useNow(running ? 500 : HOUR);
  const bounds = useMemo(() => timeBounds(trace.spans), [trace.spans]);
  const end = running ? Math.max(now, bounds.end) : bounds.end;

  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 12,
  });
  const at = rows.findIndex(({ span }) => span.id === selectedId);
  // A running trace keeps its newest step in view, until the reader picks a span or scrolls up.
  const [chosen] = useParam("span");
  const follows = running && !chosen;
  const atEnd = useRef(true);
  const reveal = useEffectEvent(() => !follows && at >= 0 && virtual.scrollToIndex(at));
  useEffect(() => void reveal(), [selectedId, chosen]);
  useEffect(() => {
    if (follows && atEnd.current) scroller.current!.scrollTo(0, rows.length * ROW_PX);
  }, [follows, rows.length]);

  function setOpen(id: string, open: boolean) {
    setClosed(new Set(open ? [...closed].filter((other) => other !== id) : [...closed, id]));
  }

  const move = (index: number) => rows[index] && onSelect(rows[index].span.id);
  const isOpen = rows[at]?.openable && !closed.has(selectedId!);
  useKeys({
    ArrowDown: () => move(at + 1),
    ArrowUp: () => move(at - 1),
    Home: () => move(0),
    End: () => move(rows.length - 1),
    ArrowRight: () => selectedId && setOpen(selectedId, true),
    ArrowLeft: () => (isOpen ? setOpen(selectedId!, false) : rows[at]?.above && onSelect(rows[at].above)),
  });

  function nextMatch() {
    const after = [...rows.slice(at + 1), ...rows].find(({ span }) => matches?.has(span.id));
    if (after) onSelect(after.span.id);
  }

  return (
    <>
      <div className="timeline-tools">
        <SpanSearch matches={matches?.size} onNext={nextMatch} />
        {folded.size > 0 && (
          <Checkbox
            label={`Plumbing (${formatCount(folded.size)})`}
            checked={!!plumbing}
            onChange={() => setPlumbing(plumbing ? "" : "shown")}
          />
        )}
        <Button
          variant="ghost"
          small
          icon={closed.size ? ChevronsUpDown : ChevronsDownUp}
          label={closed.size ? "Expand all" : "Collapse all"}
          onClick={() =>
            setClosed(new Set(closed.size ? [] : rows.filter(({ depth }) => depth > 0).map(({ span }) => span.id)))
          }
        />
      </div>
      <div className="span-row span-head" aria-hidden>
        <span>Span</span>
        <span className="span-tokens">Tokens</span>
        <span>Cost</span>
        <span>Time</span>
        <span className="span-track" />
      </div>
      {!rows.length && <Empty icon={SearchX} title="No span matches" />}
      <div
        ref={scroller}
        className="span-scroll"
        role="tree"
        aria-label="Spans"
        tabIndex={0}
        hidden={!rows.length}
        onScroll={({ currentTarget: list }) =>
          (atEnd.current = list.scrollHeight - list.scrollTop - list.clientHeight < 3 * ROW_PX)
        }
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => {
            const { id } = rows[index].span;
            return (
              <SpanRow
                key={id}
                row={rows[index]}
                top={start}
                scale={{ start: bounds.start, end }}
                open={!closed.has(id)}
                selected={index === at}
                matched={!!matches?.has(id)}
                onSelect={() => onSelect(id)}
                onToggle={() => setOpen(id, closed.has(id))}
              />
            );
          })}
        </div>
      </div>
    </>
  );
}
