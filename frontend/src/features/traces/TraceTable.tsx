import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useEffectEvent, type RefObject } from "react";
import type { Trace } from "@/api/types";
import { useUrl } from "@/lib/url";
import { Cells, followRowLink, TableHead, type Sorting } from "@/ui";
import { Preview, traceColumns } from "./columns";

const ROW_PX = 46;
const HEAD_PX = 33;
const ROWS_AHEAD = 30;

type Props = { rows: Trace[]; sorting: Sorting; scroller: RefObject<HTMLDivElement | null>; onNearEnd: () => void };

export function TraceTable({ rows, sorting, scroller, onNearEnd }: Props) {
  const [search] = useUrl();
  const columns = traceColumns((trace) => (
    <Preview trace={trace} to="traces" search={{ ...search, trace: trace.id, span: undefined, find: undefined }} />
  ));
  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    scrollPaddingEnd: HEAD_PX,
    overscan: 8,
  });
  const items = virtual.getVirtualItems();
  const last = items.at(-1);
  const selected = rows.findIndex(({ id }) => id === search.trace);

  const nearEnd = useEffectEvent(onNearEnd);
  useEffect(() => {
    if (last && last.index > rows.length - ROWS_AHEAD) nearEnd();
  }, [last, rows.length]);
  useEffect(() => {
    if (selected >= 0) virtual.scrollToIndex(selected);
  }, [selected, virtual]);

  return (
    <table className="table trace-table" aria-label="Traces" aria-rowcount={-1}>
      <TableHead columns={columns} sorting={sorting} />
      <tbody>
        <tr aria-hidden style={{ height: items[0]?.start }} />
        {items.map(({ index }) => (
          <tr key={rows[index].id} aria-current={index === selected} style={{ height: ROW_PX }} onClick={followRowLink}>
            <Cells columns={columns} row={rows[index]} />
          </tr>
        ))}
        <tr aria-hidden style={{ height: virtual.getTotalSize() - (last?.end ?? 0) }} />
      </tbody>
    </table>
  );
}
