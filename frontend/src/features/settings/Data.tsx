import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { request, type Schema } from "@/api/client";
import { useAction, useApi, useApiUrl } from "@/api/queries";
import { formatCount, plural } from "@/lib/format";
import { Card, Checkbox, Facts, Form, Loaded, Notice, TextArea, TextField } from "@/ui";
import { Erasures } from "./Erase";

type Settings = Schema<"DataSettings">;
type Masks = Pick<Settings, "mask_credentials" | "mask_emails" | "mask_cards" | "mask_patterns">;

const CHOICES = {
  mask_credentials: "Credentials: API keys, tokens, private keys and passwords in URLs",
  mask_emails: "Email addresses",
  mask_cards: "Payment card numbers",
};

export function Data() {
  const url = useApiUrl()("data");
  return (
    <Loaded key={url} query={useApi<Settings>("data")}>
      {(settings) => (
        <>
          <Masking saved={settings} />
          <Retention saved={settings.retention_days} />
          <Erasures />
          <Card title="Limits" hint="Set by whoever runs this server. Past them, clients are told to try again.">
            <Facts
              items={[
                [
                  "Spans a minute",
                  settings.max_spans_per_minute ? formatCount(settings.max_spans_per_minute) : "No limit",
                ],
                ["Waiting to be digested", `Up to ${formatCount(settings.max_backlog_mb)} MB`],
              ]}
            />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Masking({ saved }: { saved: Settings }) {
  const { mask_credentials, mask_emails, mask_cards } = saved;
  const [ticks, setTicks] = useState({ mask_credentials, mask_emails, mask_cards });
  const [patterns, setPatterns] = useState(saved.mask_patterns.join("\n"));
  const [storeContent, setStoreContent] = useState(saved.store_content);
  const save = useAction<Partial<Settings>>("PATCH", "data");
  const masks = { ...ticks, mask_patterns: patterns.split("\n").filter((line) => line.trim()) };
  return (
    <Card title="Masking" hint="Applied before anything is stored. Traces already here stay as they are.">
      <Form action={save} submit="Save masking" onSubmit={() => save.mutate({ ...masks, store_content: storeContent })}>
        {(Object.keys(CHOICES) as (keyof typeof CHOICES)[]).map((name) => (
          <Checkbox
            key={name}
            label={CHOICES[name]}
            checked={ticks[name]}
            onChange={() => setTicks({ ...ticks, [name]: !ticks[name] })}
          />
        ))}
        <TextArea
          label="Your own patterns"
          name="mask_patterns"
          className="mono"
          hint="One regular expression on each line, in RE2's syntax."
          placeholder="\bACCT-\d{8}\b"
          spellCheck={false}
          value={patterns}
          onChange={({ target }) => setPatterns(target.value)}
        />
        <Preview masks={masks} />
        <Checkbox
          label="Store no content: no inputs, outputs, attributes or error texts. Steps, times, tokens and cost remain."
          checked={!storeContent}
          onChange={() => setStoreContent(!storeContent)}
        />
        {save.isSuccess && <Notice tone="good">Saved.</Notice>}
      </Form>
    </Card>
  );
}

function Preview({ masks }: { masks: Masks }) {
  const url = useApiUrl()("data/preview");
  const [text, setText] = useState("");
  const body = { ...masks, text };
  const { data, error } = useQuery({
    queryKey: [url, body],
    queryFn: ({ signal }) => request<Schema<"MaskedText">>(url, { method: "POST", body, signal }),
    enabled: !!text,
    placeholderData: keepPreviousData,
  });
  return (
    <TextField
      label="Try it"
      placeholder="Write to ada@example.com about card 4242 4242 4242 4242"
      hint={text ? (error?.message ?? <output className="mono">{data?.text}</output>) : "What you type is not stored."}
      value={text}
      onChange={({ target }) => setText(target.value)}
    />
  );
}

function Retention({ saved }: { saved: number | null }) {
  const [text, setText] = useState(String(saved ?? ""));
  const save = useAction<Partial<Settings>>("PATCH", "data");
  const days = text ? Number(text) : null;
  const deletes = !!days && days < (saved ?? Infinity);
  return (
    <Card title="Retention" hint="Charts, spend and budgets keep their history.">
      <Form
        action={save}
        submit={deletes ? "Save and delete older traces" : "Save retention"}
        danger={deletes}
        onSubmit={() => save.mutate({ retention_days: days })}
      >
        <TextField
          label="Days to keep traces"
          name="retention_days"
          type="number"
          min={1}
          placeholder="Keep everything"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        {deletes && (
          <Notice tone="warn">Traces older than {plural(days, "day")} will be deleted at once, for good.</Notice>
        )}
        {save.isSuccess && days === saved && <Notice tone="good">Saved.</Notice>}
      </Form>
    </Card>
  );
}
