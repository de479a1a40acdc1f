import "./prices.css";
import { Pencil, Plus, RefreshCw, Tag, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction, useList } from "@/api/queries";
import { formatCount, UNKNOWN } from "@/lib/format";
import { useCan } from "@/lib/session";
import { Button, Card, Dialog, Empty, Form, ListTable, Notice, Page, Table, type Column } from "@/ui";
import { PriceDialog, RATES, type Price, type Rate } from "./PriceDialog";

type Unpriced = Schema<"UnpricedModel">;

export function PricesPage() {
  const { manage } = useCan();
  const prices = useList<Price>("prices");
  const unpriced = useList<Unpriced>("prices/unpriced", {}, { live: ["traces"], everyMs: 2000 });
  const reprice = useAction<object>("POST", "reprice");
  const remove = useAction<number>("DELETE", (id) => `prices/${id}`);
  const [editing, setEditing] = useState<Partial<Price>>();
  const [confirming, setConfirming] = useState(false);

  function saved(past: boolean) {
    setEditing(undefined);
    if (past) reprice.mutate({});
  }

  const unpricedColumns: Column<Unpriced>[] = [
    { header: "Model", width: "60%", cell: ({ model }) => <code className="truncate">{model}</code> },
    { header: "Calls with no cost", numeric: true, cell: ({ calls }) => formatCount(calls) },
    {
      header: "",
      numeric: true,
      cell: ({ model, has_price }) =>
        manage && (
          <Button small onClick={() => (has_price ? setConfirming(true) : setEditing({ pattern: model }))}>
            {has_price ? "Reprice" : "Set a price"}
          </Button>
        ),
    },
  ];
  const priceColumns: Column<Price>[] = [
    {
      header: "Model",
      cell: ({ pattern, above_input_tokens: above }) => (
        <>
          <code>{pattern}</code> {!!above && <span className="muted small">above {formatCount(above)} tokens</span>}
        </>
      ),
    },
    ...(Object.keys(RATES) as Rate[]).map((rate, index) => ({
      header: RATES[rate],
      numeric: true,
      wideOnly: index > 1,
      cell: (price: Price) => (price[rate] == null ? UNKNOWN : `$${price[rate]}`),
    })),
    {
      header: "",
      numeric: true,
      cell: (price) =>
        manage && (
          <div className="row end">
            <Button
              variant="ghost"
              small
              icon={Pencil}
              label={`Change ${price.pattern}`}
              onClick={() => setEditing(price)}
            />
            <Button
              variant="ghost"
              small
              icon={Trash2}
              label={`Delete ${price.pattern}`}
              onClick={() => remove.mutate(price.id)}
            />
          </div>
        ),
    },
  ];

  const actions = manage && (
    <>
      <Button icon={RefreshCw} onClick={() => setConfirming(true)}>
        Reprice past runs
      </Button>
      <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
        Add a price
      </Button>
    </>
  );
  const failure = remove.error ?? (confirming ? null : reprice.error);
  return (
    <Page title="Prices" actions={actions}>
      {failure && <Notice tone="bad">{failure.message}</Notice>}
      {reprice.isSuccess && (
        <Notice tone="good">Repricing has begun. Costs change as it works through past runs.</Notice>
      )}
      {unpriced.rows.length > 0 && (
        <Card flush title="Models with no price" hint="Their calls are left out of costs and budgets">
          <Table
            label="Models with no price"
            columns={unpricedColumns}
            rows={unpriced.rows}
            rowKey={({ model }) => model}
          />
        </Card>
      )}
      <Card flush title="Your prices" hint="Dollars per million tokens. They come before the built-in list.">
        <ListTable
          list={prices}
          label="Your prices"
          columns={priceColumns}
          empty={
            <Empty icon={Tag} title="Built-in prices are in use">
              Wakeline knows the list prices of the public models. Add your own for a fine-tuned or self-hosted model,
              or for a negotiated rate.
            </Empty>
          }
        />
      </Card>
      {editing && <PriceDialog price={editing} onSaved={saved} onClose={() => setEditing(undefined)} />}
      {confirming && (
        <Dialog title="Reprice past runs" onClose={() => setConfirming(false)}>
          <Form
            action={reprice}
            submit="Reprice"
            onCancel={() => setConfirming(false)}
            onSubmit={() => reprice.mutate({}, { onSuccess: () => setConfirming(false) })}
          >
            <p>Every stored model call gets its cost again from the prices as they stand. Totals and budgets follow.</p>
          </Form>
        </Dialog>
      )}
    </Page>
  );
}
