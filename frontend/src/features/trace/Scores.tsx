import { ThumbsDown, ThumbsUp, Trash2 } from "lucide-react";
import { useAction } from "@/api/queries";
import type { Score, TraceDetail } from "@/api/types";
import { useCan } from "@/lib/session";
import { useUrl } from "@/lib/url";
import { Badge, Button, Form, Notice, TextArea, TextField, Time } from "@/ui";

type NewScore = Partial<Pick<Score, "trace_id" | "span_id" | "name" | "value" | "comment">>;

function typedValue(text: string) {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return /^-?\d*\.?\d+$/.test(text) ? Number(text) : text || undefined;
}

/** Of the whole trace, or only of one span. */
export function Scores({ trace, spanId }: { trace: TraceDetail; spanId?: string }) {
  const { write } = useCan();
  const [, change] = useUrl();
  const add = useAction<NewScore>("POST", "scores");
  const remove = useAction<string>("DELETE", (id) => `scores/${id}`);
  const scores = trace.scores.filter((score) => !spanId || score.span_id === spanId);
  const subject = { trace_id: trace.id, span_id: spanId };

  function save({ name, value, comment }: Record<string, string>, form: HTMLFormElement) {
    const score = {
      ...subject,
      name: name.trim() || (value.trim() ? "score" : "note"),
      value: typedValue(value.trim()),
      comment: comment || undefined,
    };
    add.mutate(score, { onSuccess: () => form.reset() });
  }

  return (
    <div className="stack">
      {!scores.length && <p className="muted">No scores or notes on this {spanId ? "span" : "run"} yet.</p>}
      {scores.map((score) => (
        <article key={score.id} className="score">
          <div className="row wrap">
            <strong>{score.name}</strong>
            {score.value !== null && (
              <Badge tone={score.value === true ? "good" : score.value === false ? "bad" : "accent"}>
                {String(score.value)}
              </Badge>
            )}
            {!spanId && score.span_id && (
              <button className="accent small" onClick={() => change({ span: score.span_id!, view: undefined })}>
                on {trace.spans.find(({ id }) => id === score.span_id)?.name ?? "a span"}
              </button>
            )}
            <span className="muted small grow">
              {score.author} <Time at={score.created_at} />
            </span>
            {write && (
              <Button
                variant="ghost"
                small
                icon={Trash2}
                label={`Delete ${score.name}`}
                onClick={() => remove.mutate(score.id)}
              />
            )}
          </div>
          <p className="verbatim">{score.comment}</p>
        </article>
      ))}
      {remove.error && <Notice tone="bad">{remove.error.message}</Notice>}
      {write && (
        <>
          <div className="row">
            <Button icon={ThumbsUp} onClick={() => add.mutate({ ...subject, name: "good", value: true })}>
              Good
            </Button>
            <Button icon={ThumbsDown} onClick={() => add.mutate({ ...subject, name: "good", value: false })}>
              Bad
            </Button>
          </div>
          <Form action={add} submit="Add" onSubmit={save}>
            <TextArea label="Note" name="comment" />
            <div className="row">
              <TextField label="Score name" name="name" placeholder="Optional" />
              <TextField label="Value" name="value" placeholder="0.8, true or any text" />
            </div>
          </Form>
        </>
      )}
    </div>
  );
}
