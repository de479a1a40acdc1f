import { createContext, use, useId, useState, type ComponentProps, type FormEvent, type ReactNode } from "react";
import { ApiError } from "@/api/client";
import { Button } from "./Button";
import { Notice } from "./states";

const FieldErrors = createContext<Record<string, unknown>>({});

const sentences = (error: unknown) =>
  [error]
    .flat()
    .filter((part) => typeof part === "string")
    .join(" ");

type FormProps = {
  /** What `useAction` returned: its errors appear on the fields that they name. */
  action: { error: Error | null; isPending: boolean };
  onSubmit: (values: Record<string, string>, form: HTMLFormElement) => void;
  submit: string;
  danger?: boolean;
  onCancel?: () => void;
  children?: ReactNode;
};

export function Form({ action, onSubmit, submit, danger, onCancel, children }: FormProps) {
  const [form, setForm] = useState<HTMLFormElement | null>(null);
  const fields = action.error instanceof ApiError ? action.error.fields : {};
  const isShown = (name: string) =>
    sentences(fields[name]) && form?.querySelector(`.field [name="${CSS.escape(name)}"]`);
  const shownOnFields = Object.keys(fields).length > 0 && Object.keys(fields).every(isShown);

  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>, event.currentTarget);
  }

  return (
    <form ref={setForm} className="stack" onSubmit={send}>
      <FieldErrors value={fields}>{children}</FieldErrors>
      {action.error && !shownOnFields && <Notice tone="bad">{action.error.message}</Notice>}
      <div className="row end">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button type="submit" variant={danger ? "danger" : "primary"} busy={action.isPending}>
          {submit}
        </Button>
      </div>
    </form>
  );
}

type Labelled = { label: string; hint?: ReactNode; name?: string };
type ControlProps = { id: string; name?: string; "aria-invalid": boolean; "aria-describedby": string };

function Field({ label, hint, name, control }: Labelled & { control: (props: ControlProps) => ReactNode }) {
  const id = useId();
  const error = use(FieldErrors)[name ?? ""];
  const problem = sentences(error);
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, name, "aria-invalid": !!error, "aria-describedby": `${id}-note` })}
      <small id={`${id}-note`} className={problem ? "bad" : "muted"} aria-live="polite">
        {problem || hint}
      </small>
    </div>
  );
}

export function TextField({ label, hint, name, ...rest }: Labelled & ComponentProps<"input">) {
  return <Field {...{ label, hint, name }} control={(props) => <input {...props} {...rest} />} />;
}

export function TextArea({ label, hint, name, ...rest }: Labelled & ComponentProps<"textarea">) {
  return <Field {...{ label, hint, name }} control={(props) => <textarea rows={3} {...props} {...rest} />} />;
}

export function SelectField({ label, hint, name, ...rest }: Labelled & ComponentProps<"select">) {
  return <Field {...{ label, hint, name }} control={(props) => <select {...props} {...rest} />} />;
}

export function Checkbox({ label, ...rest }: { label: ReactNode } & ComponentProps<"input">) {
  return (
    <label className="checkbox">
      <input type="checkbox" {...rest} />
      <span>{label}</span>
    </label>
  );
}
