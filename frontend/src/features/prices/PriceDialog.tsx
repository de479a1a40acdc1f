import type { Schema } from "@/api/client";
import { useAction } from "@/api/queries";
import { Checkbox, Dialog, Form, TextField } from "@/ui";

export type Price = Schema<"PriceForm">;

export const RATES = {
  input: "Input",
  output: "Output",
  cache_read: "Cache read",
  cache_write: "Cache write",
  cache_write_1h: "Cache write, 1 hour",
  reasoning: "Reasoning",
} as const;

export type Rate = keyof typeof RATES;

type Props = { price: Partial<Price>; onSaved: (reprice: boolean) => void; onClose: () => void };

export function PriceDialog({ price, onSaved, onClose }: Props) {
  const save = useAction<Record<string, string | null>>(
    price.id ? "PUT" : "POST",
    price.id ? `prices/${price.id}` : "prices",
  );

  function submit(values: Record<string, string>) {
    const rates = Object.keys(RATES).map((rate) => [rate, values[rate].replace("$", "").trim() || null]);
    const body = {
      pattern: values.pattern,
      above_input_tokens: values.above_input_tokens || "0",
      ...Object.fromEntries(rates),
    };
    save.mutate(body, { onSuccess: () => onSaved(!!values.reprice) });
  }

  return (
    <Dialog title={price.id ? "Change a price" : "Set a price"} onClose={onClose}>
      <Form action={save} submit="Save" onSubmit={submit} onCancel={onClose}>
        <TextField
          label="Model"
          name="pattern"
          required
          defaultValue={price.pattern}
          hint="Its name as reported. * stands for anything, as in my-llama-*."
        />
        <p className="muted">Dollars per million tokens. An empty rate is that of input, or of output for reasoning.</p>
        <div className="columns price-rates">
          {(Object.keys(RATES) as Rate[]).map((rate) => (
            <TextField
              key={rate}
              label={RATES[rate]}
              name={rate}
              inputMode="decimal"
              required={rate === "input" || rate === "output"}
              autoFocus={rate === "input" && !!price.pattern}
              defaultValue={price[rate] ?? ""}
            />
          ))}
        </div>
        <TextField
          label="Only above this many input tokens"
          name="above_input_tokens"
          type="number"
          min={0}
          defaultValue={price.above_input_tokens || ""}
          hint="For a long-context tier, beside the model's ordinary price."
        />
        <Checkbox name="reprice" label="Reprice past runs too" defaultChecked={!!price.pattern && !price.id} />
      </Form>
    </Dialog>
  );
}
