import { createContext, use, useId, type ComponentProps, type FormEvent, type ReactNode } from "react";
import { ApiError } from "@/api/client";
import { Button } from "./Button";
import { Notice } from "./states";

const FieldErrors = createContext<Record<string, unknown>>({});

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
  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>, event.currentTarget);
  }

  return (
    <form className="stack" onSubmit={send}>
      <FieldErrors value={action.error instanceof ApiError ? action.error.fields : {}}>{children}</FieldErrors>
      {action.error && <Notice tone="bad">{action.error.message}</Notice>}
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
  const problem = [error]
    .flat()
    .filter((part) => typeof part === "string")
    .join(" ");
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {control({ id, name, "aria-invalid": !!error, "aria-describedby": `${id}-note` })}
      <small id={`${id}-note`} className={problem ? "bad" : "muted"}>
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
