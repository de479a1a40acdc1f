import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "@/api/queries";
import { Button, Dialog, Form } from "@/ui";

/** A delete button that asks first. `children` says what follows from it. */
export function Remove({ path, name, children }: { path: string; name: string; children: string }) {
  const [asking, setAsking] = useState(false);
  const remove = useAction("DELETE", path);
  const close = () => setAsking(false);
  return (
    <>
      <Button variant="ghost" small icon={Trash2} label={`Delete ${name}`} onClick={() => setAsking(true)} />
      {asking && (
        <Dialog title={`Delete ${name}?`} onClose={close}>
          <Form action={remove} submit="Delete" danger onCancel={close} onSubmit={() => remove.mutate()}>
            <p>{children}</p>
          </Form>
        </Dialog>
      )}
    </>
  );
}
