import { useId, type ComponentProps } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { TextField } from "@/ui";

/** An agent, node or model: any text, with the names seen so far on offer. */
export function NameField({ name, ...rest }: ComponentProps<typeof TextField> & { name: "agent" | "node" | "model" }) {
  const list = useId();
  const groups = useApi<Schema<"Stats">>("stats", { group_by: name, series: false }).data?.groups ?? [];
  return (
    <>
      <TextField name={name} list={list} placeholder="Any" autoComplete="off" {...rest} />
      <datalist id={list}>{groups.map(({ group }) => group && <option key={group}>{group}</option>)}</datalist>
    </>
  );
}
