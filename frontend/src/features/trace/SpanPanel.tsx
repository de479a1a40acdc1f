import { ArrowLeft } from "lucide-react";
import type { Span, SpanDetail, TraceDetail } from "@/api/types";
import { Clipped } from "@/features/content/Clipped";
import { Json } from "@/features/content/Json";
import { formatCount, formatDuration } from "@/lib/format";
import { useParam } from "@/lib/url";
import { Badge, Button, CopyButton, Empty, Facts, Loaded, Notice, Status, Tabs, Time } from "@/ui";
import { KindIcon } from "./KindIcon";
import { useSpan } from "./queries";
import { Scores } from "./Scores";
import { SpanContent } from "./SpanContent";
import { BranchCost } from "./SpanRow";
import type { Branch } from "./tree";

const TABS = { content: "Content", json: "JSON", attributes: "Attributes", scores: "Scores" };

function tokensWith(count: number | null, parts: Record<string, number | null>) {
  const given = Object.entries(parts).filter(([, part]) => part);
  return (
    <>
      {formatCount(count)}
      {given.length > 0 && (
        <span className="muted"> ({given.map(([name, part]) => `${formatCount(part)} ${name}`).join(", ")})</span>
      )}
    </>
  );
}

export function SpanPanel({
  trace,
  branch,
  onClose,
}: {
  trace: TraceDetail;
  branch: Branch<Span>;
  onClose: () => void;
}) {
  const { span, total } = branch;
  const query = useSpan(trace.id, span);
  const [tab, setTab] = useParam<keyof typeof TABS>("tab", "content");
  const called = span.model_calls > 0;

  return (
    <section className="span-panel" aria-label="Span">
      <header className="stack">
        <div className="row">
          <Button
            className="span-back"
            variant="ghost"
            small
            icon={ArrowLeft}
            label="Back to the spans"
            onClick={onClose}
          />
          <KindIcon kind={span.kind} />
          <h3 className="truncate">{span.name}</h3>
          {span.model && <Badge>{span.model}</Badge>}
          <Status status={span.status} />
          <span className="grow" />
          {query.data && <CopyButton text={() => JSON.stringify(query.data, null, 2)} label="Copy this span as JSON" />}
        </div>
        <Facts
          items={[
            ["Started", <Time key="started" at={span.started_at} pattern="HH:mm:ss.SSS" />],
            ["Duration", span.duration_ms !== null && formatDuration(span.duration_ms)],
            ["First token", span.first_token_ms !== null && formatDuration(span.first_token_ms)],

            ["Step", span.kind === "node" && span.step],
            [
              "Tokens in",
              called &&
                tokensWith(span.input_tokens, { cached: span.cache_read_tokens, written: span.cache_write_tokens }),
            ],
            ["Tokens out", called && tokensWith(span.output_tokens, { reasoning: span.reasoning_tokens })],
            ["Tokens", !called && total.tokens > 0 && formatCount(total.tokens)],
            ["Cost", (called || total.tokens > 0) && <BranchCost total={total} />],
          ]}
        />
        {span.repeat_of && <Notice>Another span reports this same call, and it is counted there.</Notice>}
      </header>
      <Tabs label="Views of the span" value={tab} options={TABS} onChange={setTab}>
        <div className="span-body stack" data-scrolls tabIndex={0}>
          {tab === "scores" ? (
            <Scores trace={trace} spanId={span.id} />
          ) : (
            <Loaded query={query}>
              {(detail) =>
                tab === "attributes" ? (
                  <Attributes span={detail} />
                ) : (
                  <Content span={detail} raw={tab === "json"} said={trace.message} />
                )
              }
            </Loaded>
          )}
        </div>
      </Tabs>
    </section>
  );
}

/** `said` is the message that the trace shows already. */
function Content({ span, raw, said }: { span: SpanDetail; raw: boolean; said: string | null }) {
  const failed = span.status === "error";
  return (
    <>
      {span.message && span.message !== said && <Notice tone={failed ? "bad" : "warn"}>{span.message}</Notice>}
      {span.error && span.error !== span.message && (
        <details className="stack-trace" open={failed}>
          <summary>Stack trace</summary>
          <pre>
            <Clipped text={span.error} limit={6000} />
          </pre>
        </details>
      )}
      <SpanContent span={span} raw={raw} />
      {span.input == null && span.output == null && !span.message && (
        <Empty title="No content">
          The client sent no input or output for this span, or the project doesn't store content.
        </Empty>
      )}
    </>
  );
}

function Attributes({ span }: { span: SpanDetail }) {
  return (
    <Json value={{ span_id: span.id, parent_id: span.parent_id, service: span.service, attributes: span.attributes }} />
  );
}
