import { Pencil, Plus } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction, useList } from "@/api/queries";
import { NameField } from "@/features/alerts/NameField";
import { formatCost, formatCount, formatDuration, UNKNOWN } from "@/lib/format";
import { useCan } from "@/lib/session";
import { Button, Card, Dialog, Empty, Form, Loaded, Table, TextField, type Column } from "@/ui";

type Row = Schema<"AgentLimits">;

const MEASURES = [
  { name: "steps", label: "Steps", format: formatCount },
  { name: "tokens", label: "Tokens", format: formatCount },
  { name: "cost_usd", label: "Cost (USD)", format: formatCost },
  { name: "seconds", label: "Seconds", format: (seconds: number) => formatDuration(seconds * 1000) },
] as const;

function LimitsDialog({ row, onClose }: { row?: Row; onClose: () => void }) {
  const save = useAction<object>("PUT", "limits");
  const submit = (values: Record<string, string>) =>
    save.mutate(Object.fromEntries(Object.entries(values).filter(([, value]) => value)), { onSuccess: onClose });
  return (
    <Dialog title="Limits for one run" onClose={onClose} wide>
      <Form action={save} submit="Save limits" onCancel={onClose} onSubmit={submit}>
        <NameField name="agent" label="Agent" placeholder="" required readOnly={!!row} defaultValue={row?.agent} />
        <div className="row">
          {MEASURES.map(({ name, label }) => (
            <TextField
              key={name}
              name={name}
              label={label}
              inputMode="decimal"
              placeholder="None"
              defaultValue={row?.limits[name] ?? ""}
            />
          ))}
        </div>
        <p className="muted small">
          Where <code>wakeline.watch</code> sets a limit too, the lower one holds.
        </p>
      </Form>
    </Dialog>
  );
}

const limitColumns = MEASURES.map(({ name, label, format }): Column<Row> => ({
  header: label,
  numeric: true,
  cell: (row) => {
    const [here, inCode] = [row.limits, row.from_code].map((limits) => Number(limits[name] ?? Infinity));
    if (inCode < here) return `${format(inCode)} (in code)`;
    return here < Infinity ? format(here) : UNKNOWN;
  },
}));

export function RunLimits() {
  const limits = useList<Row>("limits", {}, { live: ["alerts"] });
  const { manage } = useCan();
  const [editing, setEditing] = useState<{ row?: Row }>();
  const add = manage && (
    <Button small icon={Plus} onClick={() => setEditing({})}>
      Set limits
    </Button>
  );
  const edit = (row: Row) =>
    manage && (
      <Button
        variant="ghost"
        small
        icon={Pencil}
        label={`Edit limits of ${row.agent}`}
        onClick={() => setEditing({ row })}
      />
    );
  return (
    <Card title="Limits for one run" hint="Only runs traced by the Wakeline SDK can be stopped" actions={add} flush>
      <Loaded query={limits}>
        {() => (
          <Table
            label="Limits for one run"
            rows={limits.rows}
            rowKey={({ agent }) => agent}
            empty={<Empty title="No limits">Stop a run that takes too many steps, tokens, dollars or seconds.</Empty>}
            columns={[
              { header: "Agent", cell: ({ agent }) => agent },
              ...limitColumns,
              { header: "", numeric: true, cell: edit },
            ]}
          />
        )}
      </Loaded>
      {editing && <LimitsDialog row={editing.row} onClose={() => setEditing(undefined)} />}
    </Card>
  );
}
