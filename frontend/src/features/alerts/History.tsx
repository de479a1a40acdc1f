import { BellOff, RotateCw } from "lucide-react";
import type { Schema } from "@/api/client";
import { useAction, useList } from "@/api/queries";
import { useCan, useMe } from "@/lib/session";
import { Badge, Button, Card, Empty, Loaded, Time, type Tone } from "@/ui";
import "./alerts.css";

type Alert = Schema<"PastAlert">;
type Message = Schema<"AlertMessage">;

// Worst first: an alert's badge is that of its worst message.
const STATES: Record<Message["state"], [string, Tone]> = {
  failed: ["not delivered", "bad"],
  pending: ["sending", "warn"],
  mail_off: ["mail is off", "warn"],
  delivered: ["delivered", "good"],
};
const UNSENT = { sent: "in the app only", held: "waiting for a digest", digested: "sent in a digest" };

function Outcome({ alert }: { alert: Alert }) {
  const worst = Object.entries(STATES).find(([state]) => alert.messages.some((message) => message.state === state));
  return worst ? <Badge tone={worst[1][1]}>{worst[1][0]}</Badge> : <Badge>{UNSENT[alert.handling]}</Badge>;
}

export function Attempts({ message }: { message: Message }) {
  const [state, tone] = STATES[message.state];
  return (
    <div>
      <div className="row wrap">
        <strong>{message.recipient}</strong>
        <span className="muted">{message.kind}</span>
        <Badge tone={tone}>{state}</Badge>
        {message.next_attempt_at && message.attempts.length > 0 && (
          <span className="muted small">
            next attempt <Time at={message.next_attempt_at} />
          </span>
        )}
      </div>
      <ol className="attempts small" aria-label={`Attempts for ${message.recipient}`}>
        {message.attempts.map(({ at, error }) => (
          <li key={at}>
            <Time at={at} /> <span className={error ? "bad" : "muted"}>{error ?? "Accepted."}</span>
          </li>
        ))}
      </ol>
    </div>
  );
}

function PastAlert({ alert }: { alert: Alert }) {
  const retry = useAction("POST", `alerts/${alert.id}/retry`);
  const mail = useMe().data?.mail_enabled;
  const unsent = alert.messages.some(({ state }) => state === "failed" || (state === "mail_off" && mail));
  const mayRetry = useCan().manage && unsent && alert.kind !== "test";
  return (
    <details className="past-alert">
      <summary className="row wrap">
        <span className="muted">
          <Time at={alert.created_at} />
        </span>
        <span className="grow">{alert.title}</span>
        <Outcome alert={alert} />
      </summary>
      <div className="stack">
        <p>
          {alert.text} <a href={alert.path}>Open</a>
        </p>
        {alert.lists.map(({ heading, rows }) => (
          <div key={heading}>
            <div className="muted small">{heading}</div>
            {rows.map(({ label, value, path }, index) => (
              <div key={index}>
                {path ? <a href={path}>{label}</a> : label}: {value}
              </div>
            ))}
          </div>
        ))}
        {alert.messages.map((message) => (
          <Attempts key={message.id} message={message} />
        ))}
        {mayRetry && (
          <div>
            <Button small icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
              Send again
            </Button>
          </div>
        )}
      </div>
    </details>
  );
}

export function History() {
  const alerts = useList<Alert>("alerts", { limit: 50 }, { live: ["alerts"] });
  return (
    <Loaded query={alerts}>
      {() => (
        <Card flush>
          {alerts.rows.map((alert) => (
            <PastAlert key={alert.id} alert={alert} />
          ))}
          {!alerts.rows.length && (
            <Empty icon={BellOff} title="No alerts yet">
              What budgets and rules send appears here, with each attempt to deliver it.
            </Empty>
          )}
          {alerts.hasNextPage && (
            <Button className="table-more" variant="ghost" onClick={() => alerts.fetchNextPage()}>
              Show more
            </Button>
          )}
        </Card>
      )}
    </Loaded>
  );
}
