import { Plus, X } from "lucide-react";
import { useState } from "react";
import { formatCost, formatPercent } from "@/lib/format";
import { Button, Card, Dialog, Empty, Form, Meter, Table, TextField, type Column } from "@/ui";
import { POPULAR_MODELS, type Forecast, type Settings } from "./question";

type Props = {
  forecast?: Forecast;
  settings: Settings;
  shown?: string;
  onShow: (model: string) => void;
  onChange: (changes: Partial<Settings>) => void;
};

/** The same traffic on each model. A model that was refused keeps its row, so that it can be removed. */
export function Models({ forecast, settings: { models, prices }, shown, onShow, onChange }: Props) {
  const [adding, setAdding] = useState(false);
  const bill = (model: string) => forecast?.monthly[model];
  const rows = [...new Set([...Object.keys(forecast?.cost_usd ?? {}), ...models])];
  rows.sort((a, b) => Number(bill(a)?.mean ?? 0) - Number(bill(b)?.mean ?? 0));
  const dearest = Number(bill(rows.at(-1) ?? "")?.mean);

  function add({ model, input, output }: Record<string, string>) {
    const price = { input: +input, output: +output, cache_read: null, cache_write: null };
    onChange({
      models: [...new Set([...models, model.trim()])],
      prices: input || output ? { ...prices, [model.trim()]: price } : prices,
    });
    setAdding(false);
  }

  const columns: Column<string>[] = [
    {
      header: "Model",
      cell: (model) => (
        <button className="row-link forecast-model" aria-pressed={model === shown} onClick={() => onShow(model)}>
          {model}
        </button>
      ),
    },
    { header: "Per run", numeric: true, cell: (model) => formatCost(forecast?.cost_usd[model]?.mean) },
    { header: "p95", numeric: true, wideOnly: true, cell: (model) => formatCost(forecast?.cost_usd[model]?.p95) },
    {
      header: "A month",
      numeric: true,
      width: "22%",
      cell: (model) => (
        <>
          {formatCost(bill(model)?.mean)}
          <Meter share={Number(bill(model)?.mean) / dearest} />
        </>
      ),
    },
    { header: "Monthly saving", numeric: true, cell: (model) => <Saving usd={bill(model)?.saving_usd} /> },
    { header: "Over budget", numeric: true, wideOnly: true, cell: (model) => formatPercent(bill(model)?.over_budget) },
    {
      header: "",
      numeric: true,
      cell: (model) =>
        models.includes(model) && (
          <Button
            variant="ghost"
            small
            icon={X}
            label={`Remove ${model}`}
            onClick={() => onChange({ models: models.filter((other) => other !== model) })}
          />
        ),
    },
  ];

  const actions = (
    <>
      {!POPULAR_MODELS.every((model) => models.includes(model)) && (
        <Button small onClick={() => onChange({ models: [...new Set([...models, ...POPULAR_MODELS])] })}>
          Compare {POPULAR_MODELS.length} popular models
        </Button>
      )}
      <Button small icon={Plus} onClick={() => setAdding(true)}>
        Add a model
      </Button>
    </>
  );
  const { baseline } = forecast ?? {};
  return (
    <Card
      flush
      title="Models"
      hint={baseline?.monthly_usd && `against ${formatCost(baseline.monthly_usd)} a month on ${baseline.model}`}
      actions={actions}
    >
      <Table
        label="Models"
        columns={columns}
        rows={rows}
        rowKey={(model) => model}
        empty={<Empty title="Add a model to see costs" />}
      />
      {adding && (
        <Dialog title="Add a model" onClose={() => setAdding(false)}>
          <Form
            action={{ error: null, isPending: false }}
            submit="Add"
            onSubmit={add}
            onCancel={() => setAdding(false)}
          >
            <TextField
              label="Model"
              name="model"
              list="popular-models"
              required
              hint="Leave the prices empty to use the project's own price, or the list price."
            />
            <div className="row">
              <TextField label="Input, $ per million tokens" name="input" type="number" min={0} step="any" />
              <TextField label="Output, $ per million tokens" name="output" type="number" min={0} step="any" />
            </div>
          </Form>
        </Dialog>
      )}
    </Card>
  );
}

export function Saving({ usd }: { usd?: string | null }) {
  const amount = Number(usd);
  if (!amount) return <span className="muted">–</span>;
  return (
    <span className={amount > 0 ? "good" : "warn"}>{amount > 0 ? formatCost(amount) : `−${formatCost(-amount)}`}</span>
  );
}
