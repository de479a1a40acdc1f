import type { LucideIcon } from "lucide-react";
import { useState, type ComponentProps, type ReactNode } from "react";
import { useAction } from "@/api/queries";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Form, TextField } from "./fields";

type DialogButtonProps = Omit<ComponentProps<typeof Button>, "children"> & {
  title: string;
  /** The button's text, where it is not the dialog's title. */
  text?: string;
  children: (close: () => void) => ReactNode;
};

export function DialogButton({ title, text = title, children, ...button }: DialogButtonProps) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        {text}
      </Button>
      {open && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}

type ConfirmProps = {
  verb: string;
  subject: string;
  path: string;
  /** Shown in place of the verb. */
  icon?: LucideIcon;
  /** What must be typed first, where a slip would cost too much. */
  typed?: string;
  onDone?: () => void;
  children: ReactNode;
};

/** Sends DELETE to `path` after asking. */
export function ConfirmButton(props: ConfirmProps) {
  const { verb, subject, icon, typed } = props;
  const face = icon ? { icon, text: "", label: `${verb} ${subject}` } : { text: verb };
  return (
    <DialogButton title={`${verb} ${subject}?`} variant={typed ? "danger" : "ghost"} small {...face}>
      {(close) => <Confirm {...props} close={close} />}
    </DialogButton>
  );
}

function Confirm({ verb, path, typed, close, onDone = close, children }: ConfirmProps & { close: () => void }) {
  const remove = useAction("DELETE", path);
  const submit = () => remove.mutate(undefined, { onSuccess: onDone });
  return (
    <Form action={remove} submit={verb} danger onCancel={close} onSubmit={submit}>
      <p>{children}</p>
      {typed && <TextField label={`Type ${typed} to confirm`} pattern={typed} autoComplete="off" required />}
    </Form>
  );
}
