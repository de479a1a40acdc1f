import "@/features/content/content.css";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { isRecord } from "@/api/json";
import { useApi } from "@/api/queries";
import { Json } from "@/features/content/Json";
import { Badge, Button, Cost, Duration, Facts, Loaded, Notice, Segmented, Status, type Tone } from "@/ui";
import { displayName } from "./drawing";

const VIEWS = { changes: "Changes", before: "Before", update: "Update", after: "After" };
const TONES: Record<string, Tone> = { added: "good", removed: "bad", changed: "accent", wrote: "accent" };

type Props = { traceId: string; step: Schema<"RunStep">; onOpen?: (spanId: string) => void };

export function StepState({ traceId, step, onOpen }: Props) {
  const [view, setView] = useState<keyof typeof VIEWS>("changes");
  const state = useApi<Schema<"StepState">>(
    `traces/${traceId}/graph/steps/${step.span_id}`,
    {},
    { live: [`trace:${traceId}`], keepPrevious: true },
  );
  return (
    <section className="step-state stack" aria-label="State at this step" tabIndex={0}>
      <div className="row">
        <h2 className="truncate">{step.node}</h2>
        <Status status={step.status} />
        <span className="grow" />
        {onOpen && (
          <Button small variant="ghost" onClick={() => onOpen(step.span_id)}>
            Open span
          </Button>
        )}
      </div>
      <Facts
        items={[
          ["Came from", step.came_from.map(displayName).join(", ")],
          ["Next", step.next.map(displayName).join(", ")],
          ["Took", step.duration_ms != null && <Duration key="took" ms={step.duration_ms} />],
          ["Cost", step.cost_usd && <Cost key="cost" usd={step.cost_usd} />],
        ]}
      />
      {step.message && <Notice tone={step.status === "interrupted" ? "warn" : "bad"}>{step.message}</Notice>}
      <div>
        <Segmented label="State" value={view} options={VIEWS} onChange={setView} />
      </div>
      <div className="stack" aria-busy={state.isPlaceholderData}>
        <Loaded query={state}>
          {(data) => {
            if (view === "changes") return <Changes state={data} finished={step.status === "ok"} />;
            if (data[view] === null) return <p className="muted">The client did not report this.</p>;
            return <Json key={view + data.span_id} value={data[view]} />;
          }}
        </Loaded>
      </div>
    </section>
  );
}

function Changes({ state, finished }: { state: Schema<"StepState">; finished: boolean }) {
  if (!state.changes.length) {
    const unreported = state.before === null && state.update === null;
    const reason = unreported ? "No state was reported for this step." : "This step changed nothing.";
    return <p className="muted">{finished ? reason : "This step has not returned an update."}</p>;
  }
  return (
    <>
      {state.changes.map(({ path, kind, before, after }) => (
        <div key={state.span_id + path} className="state-change">
          <div className="row spread">
            <code className="truncate">{path || "state"}</code>
            <Badge tone={TONES[kind]}>{kind}</Badge>
          </div>
          {(kind === "removed" || kind === "changed") && <Value sign="−" value={before} />}
          {kind !== "removed" && <Value sign="+" value={after} />}
        </div>
      ))}
      {state.more_changes && <p className="muted">There are more changes. Before and After hold all of them.</p>}
    </>
  );
}

// A LangChain message has a dozen fields that are nearly always empty. The whole value is under Update and After.
function withoutBlanks(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutBlanks);
  if (!isRecord(value) || !("content" in value && "type" in value)) return value;
  const isBlank = (field: unknown) => field == null || (typeof field === "object" && !Object.keys(field).length);
  return Object.fromEntries(Object.entries(value).filter(([, field]) => !isBlank(field)));
}

function Value({ value, sign }: { value: unknown; sign: "+" | "−" }) {
  return (
    <div className={`state-value tone-${sign === "+" ? "good" : "bad"}`}>
      <b>{sign}</b>
      <div className="grow">
        <Json value={withoutBlanks(value)} />
      </div>
    </div>
  );
}
