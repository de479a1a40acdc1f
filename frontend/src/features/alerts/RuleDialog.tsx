import { useState } from "react";
import { useAction } from "@/api/queries";
import { KINDS } from "@/features/findings/kinds";
import { Checkbox, Dialog, Form, SelectField, TextField } from "@/ui";
import { NameField } from "./NameField";
import { Recipients, withRecipients } from "./Recipients";
import { RULE_KINDS, type Rule } from "./ruleKinds";

export function RuleDialog({ rule, onClose }: { rule?: Rule; onClose: () => void }) {
  const save = useAction<object>(rule ? "PATCH" : "POST", rule ? `rules/${rule.id}` : "rules");
  const [kind, setKind] = useState(rule?.kind ?? "error_rate");
  const uses = RULE_KINDS[kind];

  function submit(_values: Record<string, string>, form: HTMLFormElement) {
    const finding_kinds = new FormData(form).getAll("finding_kinds");
    const unused = { threshold: null, node: "", model: "" };
    save.mutate({ ...unused, ...withRecipients(form), finding_kinds }, { onSuccess: onClose });
  }

  return (
    <Dialog title={rule ? "Edit rule" : "New rule"} onClose={onClose} wide>
      <Form action={save} submit="Save rule" onCancel={onClose} onSubmit={submit}>
        <div className="row">
          <TextField name="name" label="Name" required maxLength={100} defaultValue={rule?.name} />
          <SelectField
            name="kind"
            label="Alert on"
            value={kind}
            onChange={(event) => setKind(event.target.value as Rule["kind"])}
          >
            {Object.entries(RULE_KINDS).map(([value, { label }]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </SelectField>
        </div>
        <div className="row">
          {uses.threshold && (
            <TextField
              name="threshold"
              label={uses.threshold}
              type="number"
              step="any"
              required
              defaultValue={rule?.threshold ?? ""}
            />
          )}
          {uses.minutes && (
            <TextField name="minutes" label={uses.minutes} type="number" required defaultValue={rule?.minutes ?? 15} />
          )}
          {uses.windowed && (
            <TextField
              name="min_count"
              label="Fewest samples"
              type="number"
              required
              defaultValue={rule?.min_count ?? 10}
            />
          )}
        </div>
        <div className="row">
          <NameField name="agent" label="Agent" defaultValue={rule?.agent} />
          {uses.windowed && <NameField name="node" label="Node" defaultValue={rule?.node} />}
          {uses.windowed && <NameField name="model" label="Model" defaultValue={rule?.model} />}
        </div>
        {kind === "finding" && (
          <fieldset className="choices">
            <legend>Kinds (none means all)</legend>
            <div className="row wrap">
              {Object.entries(KINDS).map(([value, { label }]) => (
                <Checkbox
                  key={value}
                  name="finding_kinds"
                  value={value}
                  label={label}
                  defaultChecked={rule?.finding_kinds.includes(value)}
                />
              ))}
            </div>
          </fieldset>
        )}
        <Recipients chosen={rule} />
      </Form>
    </Dialog>
  );
}
