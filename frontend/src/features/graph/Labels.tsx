import { Undo2 } from "lucide-react";
import type { FormEvent } from "react";
import type { Schema } from "@/api/client";
import { useAction, useApi } from "@/api/queries";
import { useCan } from "@/lib/session";
import { queryString } from "@/lib/url";
import { Button, Dialog, Loaded, Notice } from "@/ui";

type Label = Schema<"StatusLabel">;

const DEFAULTS = [
  ["__start__", "Before the first node"],
  ["*", "Any other node"],
  ["__end__", "When finished"],
];

export function Labels({ graph: { agent, nodes }, onClose }: { graph: Schema<"AgentGraph">; onClose: () => void }) {
  const labels = useApi<{ results: Label[] }>("graph/labels", { agent });
  const rows = [...nodes.map(({ name }) => [name, name]), ...DEFAULTS];
  return (
    <Dialog title={`Status labels of ${agent}`} wide onClose={onClose}>
      <p className="muted">
        What a chat front end shows while a node runs, from <code>/api/status</code>. A label set here takes the place
        of one from <code>wakeline.watch</code>.
      </p>
      <Loaded query={labels}>
        {({ results }) =>
          rows.map(([node, title]) => {
            const label = results.find((known) => known.node === node);
            return <LabelForm key={JSON.stringify([node, label])} {...{ agent, node, title, label }} />;
          })
        }
      </Loaded>
    </Dialog>
  );
}

function LabelForm({ agent, node, title, label }: { agent: string; node: string; title: string; label?: Label }) {
  const save = useAction<Record<string, unknown>>("PUT", "graph/labels");
  const reset = useAction("DELETE", `graph/labels${queryString({ agent, node })}`);
  const error = save.error ?? reset.error;

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    save.mutate({ agent, node, ...Object.fromEntries(new FormData(event.currentTarget)) });
  }

  return (
    <form aria-label={title} onSubmit={submit}>
      <fieldset className="label-form" disabled={!useCan().manage}>
        <span className={`truncate ${title === node ? "" : "muted"}`}>{title}</span>
        <input name="icon" aria-label="Icon" placeholder="Icon" defaultValue={label?.icon} />
        <input name="name" aria-label="Label" placeholder="Label" required defaultValue={label?.name} />
        <Button type="submit" busy={save.isPending}>
          Save
        </Button>
        <Button variant="ghost" icon={Undo2} label="Reset" disabled={!label?.from_ui} onClick={() => reset.mutate()} />
      </fieldset>
      {error && <Notice tone="bad">{error.message}</Notice>}
    </form>
  );
}
