import { Eraser } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction, useList } from "@/api/queries";
import { Card, DialogButton, Empty, Form, ListTable, Segmented, TextField, Time, type Column } from "@/ui";

type Order = Schema<"ErasureOrder">;
type Subject = { trace_id?: string; user_id?: string };

const WARNING = "Content, search entries, scores and findings go for good. What the runs cost stays in the totals.";

export function EraseButton({ traceId, userId, onDone }: { traceId?: string; userId?: string; onDone?: () => void }) {
  const erase = useAction<Subject>("POST", "erasures");
  const title = traceId ? "Erase this trace?" : `Erase every trace of ${userId}?`;
  return (
    <DialogButton title={title} text="Erase" icon={Eraser} variant="ghost" small>
      {(close) => (
        <Form
          action={erase}
          submit="Erase"
          danger
          onCancel={close}
          onSubmit={() => erase.mutate({ trace_id: traceId, user_id: userId }, { onSuccess: onDone ?? close })}
        >
          <p>{WARNING}</p>
        </Form>
      )}
    </DialogButton>
  );
}

const COLUMNS: Column<Order>[] = [
  { header: "When", cell: (order) => <Time at={order.ordered_at} /> },
  { header: "What", cell: ({ kind, subject }) => (kind === "trace" ? `Trace ${subject}` : "An end user") },
  { header: "By", wideOnly: true, cell: (order) => order.ordered_by },
  { header: "Traces", numeric: true, cell: (order) => order.traces },
  { header: "State", cell: (order) => (order.done_at ? "Done" : "Erasing…") },
];

export function Erasures() {
  const orders = useList<Order>("erasures", { limit: 20 }, { pollMs: 2000 });
  const erase = (
    <DialogButton title="Erase data" icon={Eraser}>
      {(close) => <NewErasure close={close} />}
    </DialogButton>
  );
  return (
    <Card title="Erasure" hint="One trace, or everything of one end user." actions={erase} flush>
      <ListTable
        list={orders}
        label="Erasures"
        columns={COLUMNS}
        empty={<Empty icon={Eraser} title="Nothing has been erased" />}
      />
    </Card>
  );
}

function NewErasure({ close }: { close: () => void }) {
  const [field, setField] = useState<keyof Subject>("user_id");
  const erase = useAction<Subject>("POST", "erasures");
  return (
    <Form
      action={erase}
      submit="Erase"
      danger
      onCancel={close}
      onSubmit={(values) => erase.mutate({ [field]: values[field]?.trim() }, { onSuccess: close })}
    >
      <div className="row">
        <Segmented
          label="What to erase"
          value={field}
          onChange={setField}
          options={{ user_id: "End user", trace_id: "Trace" }}
        />
      </div>
      <TextField label={field === "user_id" ? "User id" : "Trace id"} name={field} hint={WARNING} required />
    </Form>
  );
}
