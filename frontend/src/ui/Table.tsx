import { ArrowDown, ArrowUp } from "lucide-react";
import type { MouseEvent, ReactNode } from "react";
import { Button } from "./Button";

export type Column<Row> = {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Aligned to the right. */
  numeric?: boolean;
  width?: number | string;
  /** The API's name for sorting by this column. */
  sort?: string;
  /** Left out at phone width. */
  wideOnly?: boolean;
};

/** `by` is as the API takes it: "cost_usd" or "-cost_usd". */
export type Sorting = { by: string; onChange: (by: string) => void };

const cellClass = <Row,>({ numeric, wideOnly }: Column<Row>) =>
  `${numeric ? "num" : ""} ${wideOnly ? "wide-only" : ""}`;

export function TableHead<Row>({ columns, sorting }: { columns: Column<Row>[]; sorting?: Sorting }) {
  return (
    <thead>
      <tr>
        {columns.map((column) => {
          const down = sorting?.by === `-${column.sort}`;
          const up = !!sorting && sorting.by === column.sort;
          return (
            <th
              key={column.header}
              className={cellClass(column)}
              style={{ width: column.width }}
              aria-sort={down ? "descending" : up ? "ascending" : undefined}
            >
              {column.sort && sorting ? (
                <button onClick={() => sorting.onChange(down ? column.sort! : `-${column.sort}`)}>
                  {column.header}
                  {down ? <ArrowDown /> : up && <ArrowUp />}
                </button>
              ) : (
                column.header || <span className="visually-hidden">Actions</span>
              )}
            </th>
          );
        })}
      </tr>
    </thead>
  );
}

export function Cells<Row>({ columns, row }: { columns: Column<Row>[]; row: Row }) {
  return columns.map((column) => (
    <td key={column.header} className={cellClass(column)}>
      {column.cell(row)}
    </td>
  ));
}

/** A click anywhere on a row follows its link of class "row-link", which is also the keyboard's way in. */
export function followRowLink(event: MouseEvent<HTMLElement>) {
  const target = event.target as Element;
  // React also sends here the clicks on a dialog that the row opened.
  if (!event.currentTarget.contains(target) || target.closest("a, button, input, select") || getSelection()?.toString())
    return;
  event.currentTarget.querySelector<HTMLElement>(".row-link")?.click();
}

type Props<Row> = {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  rowKey: (row: Row) => string | number;
  sorting?: Sorting;
  empty?: ReactNode;
  /** What `useList` returned, for a "Show more" button. */
  list?: { hasNextPage: boolean; isFetchingNextPage: boolean; fetchNextPage: () => unknown };
};

export function Table<Row>({ label, columns, rows, rowKey, sorting, empty, list }: Props<Row>) {
  if (!rows.length && empty) return empty;
  return (
    <div className="table-scroll" tabIndex={0}>
      <table className="table" aria-label={label}>
        <TableHead columns={columns} sorting={sorting} />
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)} onClick={followRowLink}>
              <Cells columns={columns} row={row} />
            </tr>
          ))}
        </tbody>
      </table>
      {list?.hasNextPage && (
        <Button
          className="table-more"
          variant="ghost"
          busy={list.isFetchingNextPage}
          onClick={() => list.fetchNextPage()}
        >
          Show more
        </Button>
      )}
    </div>
  );
}
