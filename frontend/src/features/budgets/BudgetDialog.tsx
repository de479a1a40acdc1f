import { useId, useState } from "react";
import { useAction } from "@/api/queries";
import { NameField } from "@/features/alerts/NameField";
import { Recipients, withRecipients } from "@/features/alerts/Recipients";
import { useZone } from "@/lib/range";
import { Checkbox, Dialog, Form, SelectField, TextField } from "@/ui";
import type { Budget } from "./status";

export function BudgetDialog({ budget, onClose }: { budget?: Budget; onClose: () => void }) {
  const save = useAction<object>(budget ? "PATCH" : "POST", budget ? `budgets/${budget.id}` : "budgets");
  const [scope, setScope] = useState<string>(budget?.scope ?? "project");
  const [perUser, setPerUser] = useState(budget?.per_user ?? false);
  const zone = useZone();
  const zones = useId();

  function submit(values: Record<string, string>, form: HTMLFormElement) {
    const switches = { per_user: perUser, enforce: "enforce" in values, warn_projected: "warn_projected" in values };
    const thresholds = values.thresholds.match(/[^\s,;%]+/g) ?? [];
    const body = { agent: "", model: "", ...withRecipients(form), ...switches, thresholds };
    save.mutate(body, { onSuccess: onClose });
  }

  return (
    <Dialog title={budget ? "Edit budget" : "New budget"} onClose={onClose} wide>
      <Form action={save} submit="Save budget" onCancel={onClose} onSubmit={submit}>
        <div className="row">
          <TextField name="name" label="Name" required maxLength={100} defaultValue={budget?.name} />
          <TextField
            name="limit_usd"
            label="Limit (USD)"
            inputMode="decimal"
            required
            defaultValue={budget?.limit_usd}
          />
        </div>
        <div className="row">
          <SelectField name="period" label="Period" defaultValue={budget?.period ?? "month"}>
            <option value="day">Day</option>
            <option value="week">Week, from Monday</option>
            <option value="month">Month</option>
          </SelectField>
          <TextField name="timezone" label="Time zone" list={zones} required defaultValue={budget?.timezone ?? zone} />
          <datalist id={zones}>
            {Intl.supportedValuesOf("timeZone").map((name) => (
              <option key={name}>{name}</option>
            ))}
          </datalist>
        </div>
        <div className="row">
          <SelectField
            name="scope"
            label="Covers"
            disabled={!!budget}
            value={scope}
            onChange={(event) => setScope(event.target.value)}
          >
            <option value="project">This project</option>
            <option value="organisation">The organisation</option>
          </SelectField>
          <NameField name="agent" label="Agent" disabled={perUser} defaultValue={budget?.agent} />
          <NameField name="model" label="Model" disabled={perUser} defaultValue={budget?.model} />
        </div>
        <Checkbox
          label="Give each end user this limit"
          checked={perUser}
          onChange={(event) => setPerUser(event.target.checked)}
        />
        <Checkbox
          name="enforce"
          label="Enforce: the Wakeline SDK refuses model calls once it is used up"
          defaultChecked={budget?.enforce}
        />
        <TextField
          name="thresholds"
          label="Alert at (% of the limit)"
          defaultValue={(budget?.thresholds ?? [50, 80, 100]).join(", ")}
        />
        {!perUser && (
          <Checkbox
            name="warn_projected"
            label="Also alert when it is on course to run out"
            defaultChecked={budget?.warn_projected ?? true}
          />
        )}
        <Recipients chosen={budget} shared={scope === "organisation"} />
      </Form>
    </Dialog>
  );
}
