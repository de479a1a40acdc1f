import { Plus, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useAction, useApi } from "@/api/queries";
import { useCan, useMe } from "@/lib/session";
import {
  Badge,
  Button,
  Card,
  Checkbox,
  Code,
  ConfirmButton,
  Dialog,
  Empty,
  Form,
  ListTable,
  Loaded,
  Notice,
  SelectField,
  TextField,
} from "@/ui";
import { Attempts } from "./History";
import { useChannels } from "./Recipients";

type Channel = Schema<"AlertChannel">;
type Target = { emails: string[]; channels: number[] };

function TestResult({ id }: { id: number }) {
  const alert = useApi<Schema<"PastAlert">>(`alerts/${id}`, {}, { live: ["alerts"], pollMs: 2000 });
  return (
    <Loaded query={alert}>{({ messages }) => messages.map((one) => <Attempts key={one.id} message={one} />)}</Loaded>
  );
}

function TestButton({ target }: { target: Target }) {
  const test = useAction<Target, Schema<"PastAlert">>("POST", "alerts/test");
  return (
    <>
      <Button small icon={Send} busy={test.isPending} onClick={() => test.mutate(target)}>
        Send a test
      </Button>
      {(test.data || test.error) && (
        <Dialog title="Test alert" onClose={test.reset}>
          {test.data ? <TestResult id={test.data.id} /> : <Notice tone="bad">{test.error?.message}</Notice>}
        </Dialog>
      )}
    </>
  );
}

function NewChannel({ onClose }: { onClose: () => void }) {
  const create = useAction<Record<string, string>, Channel>("POST", "channels");
  const save = (values: Record<string, string>) =>
    create.mutate(values, { onSuccess: ({ secret }) => secret || onClose() });
  if (create.data?.secret)
    return (
      <Dialog title="Signing secret" onClose={onClose}>
        <div className="stack">
          <p>Copy it now: it is shown once. Any Standard Webhooks library verifies requests with it.</p>
          <Code>{create.data.secret}</Code>
        </div>
      </Dialog>
    );
  return (
    <Dialog title="New channel" onClose={onClose}>
      <Form action={create} submit="Add channel" onCancel={onClose} onSubmit={save}>
        <div className="row">
          <TextField name="name" label="Name" required maxLength={100} />
          <SelectField name="kind" label="Kind">
            <option value="slack">Slack incoming webhook</option>
            <option value="webhook">Signed webhook</option>
          </SelectField>
        </div>
        <TextField name="url" label="URL" type="url" required placeholder="https://" />
        <Checkbox name="scope" value="organisation" label="Share with the organisation's other projects and budgets" />
      </Form>
    </Dialog>
  );
}

export function Channels() {
  const channels = useChannels();
  const { manage } = useCan();
  const me = useMe().data?.user;
  const [adding, setAdding] = useState(false);
  const add = manage && (
    <Button small icon={Plus} onClick={() => setAdding(true)}>
      New channel
    </Button>
  );
  const actions = ({ id, name }: Channel) => (
    <div className="row end">
      <TestButton target={{ emails: [], channels: [id] }} />
      <ConfirmButton verb="Delete" icon={Trash2} path={`channels/${id}`} subject={name}>
        Budgets and rules stop sending to it.
      </ConfirmButton>
    </div>
  );
  return (
    <div className="stack">
      <Card title="Email" actions={manage && me && <TestButton target={{ emails: [me.email], channels: [] }} />}>
        Alerts go to the organisation's owners and admins, unless a budget or rule names other addresses.
      </Card>
      <Card title="Slack and webhooks" actions={add} flush>
        <ListTable
          list={channels}
          label="Channels"
          empty={<Empty title="No channels">Add one, then choose it in a budget or rule.</Empty>}
          columns={[
            {
              header: "Name",
              cell: ({ name, scope }) => (
                <>
                  {name} {scope === "organisation" && <Badge>shared</Badge>}
                </>
              ),
            },
            { header: "Kind", cell: ({ kind }) => (kind === "slack" ? "Slack" : "Webhook") },
            { header: "Host", cell: ({ host }) => host, wideOnly: true },
            { header: "", cell: (channel) => manage && actions(channel) },
          ]}
        />
      </Card>
      {adding && <NewChannel onClose={() => setAdding(false)} />}
    </div>
  );
}
