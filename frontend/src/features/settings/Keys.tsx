import { KeyRound, Plus } from "lucide-react";
import type { Schema } from "@/api/client";
import { useAction, useList } from "@/api/queries";
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Code,
  ConfirmButton,
  DialogButton,
  Empty,
  Form,
  ListTable,
  Notice,
  TextField,
  Time,
  type Column,
} from "@/ui";

type Key = Schema<"Key">;

const SCOPES = {
  ingest: "send traces. This is all that your app needs.",
  read: "read traces, costs, exports and metrics.",
  manage: "change budgets, prices and settings, stop runs and erase data.",
};

const COLUMNS: Column<Key>[] = [
  { header: "Name", cell: (key) => key.name },
  { header: "Key", cell: (key) => <span className="mono muted">{key.prefix}…</span> },
  {
    header: "Scopes",
    cell: (key) => (
      <span className="row">
        {key.scopes.map((scope) => (
          <Badge key={scope}>{scope}</Badge>
        ))}
      </span>
    ),
  },
  { header: "Created by", wideOnly: true, cell: (key) => key.created_by },
  { header: "Last used", wideOnly: true, cell: (key) => (key.last_used_at ? <Time at={key.last_used_at} /> : "Never") },
  {
    header: "",
    numeric: true,
    cell: (key) => (
      <ConfirmButton verb="Revoke" subject={key.name} path={`keys/${key.id}`}>
        Whatever uses this key loses access within five seconds.
      </ConfirmButton>
    ),
  },
];

export function Keys() {
  const keys = useList<Key>("keys");
  const create = (
    <DialogButton title="New key" icon={Plus} variant="primary">
      {(close) => <NewKey close={close} />}
    </DialogButton>
  );
  const empty = (
    <Empty icon={KeyRound} title="No keys yet">
      Your app needs one to send traces.
    </Empty>
  );
  return (
    <Card title="API keys" hint="Each belongs to this project alone." actions={create} flush>
      <ListTable list={keys} label="API keys" columns={COLUMNS} empty={empty} />
    </Card>
  );
}

function NewKey({ close }: { close: () => void }) {
  const create = useAction<{ name?: string; scopes: string[] }, Key>("POST", "keys");
  if (create.data?.secret) {
    return (
      <div className="stack">
        <Notice tone="warn">Copy the key now. It can't be shown again.</Notice>
        <Code>{create.data.secret}</Code>
        <div className="row end">
          <Button variant="primary" onClick={close}>
            Done
          </Button>
        </div>
      </div>
    );
  }
  return (
    <Form
      action={create}
      submit="Create key"
      onCancel={close}
      onSubmit={({ name, ...ticked }) => create.mutate({ name, scopes: Object.keys(ticked) })}
    >
      <TextField label="Name" name="name" placeholder="Production" maxLength={100} />
      <fieldset className="choices stack">
        <legend>Scopes</legend>
        {Object.entries(SCOPES).map(([scope, meaning]) => (
          <Checkbox
            key={scope}
            name={scope}
            defaultChecked={scope === "ingest"}
            label={
              <>
                <strong>{scope}</strong>: {meaning}
              </>
            }
          />
        ))}
      </fieldset>
    </Form>
  );
}
