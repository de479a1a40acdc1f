import type { ComponentProps } from "react";
import type { useList } from "@/api/queries";
import { Loaded } from "./states";
import { Table } from "./Table";

type Props<Row> = Omit<ComponentProps<typeof Table<Row>>, "rows" | "rowKey" | "list"> & {
  list: ReturnType<typeof useList<Row>>;
};

/** A table of what `useList` fetches, with its loading and error states. */
export function ListTable<Row extends { id: string | number }>({ list, ...table }: Props<Row>) {
  return (
    <Loaded query={list}>{() => <Table {...table} rows={list.rows} rowKey={({ id }) => id} list={list} />}</Loaded>
  );
}
