import { MessagesSquare } from "lucide-react";
import { tokensOf, type Span, type TraceDetail } from "@/api/types";
import { WhyThisCost } from "@/features/findings/CostBreakdown";
import { threadPage } from "@/features/threads/address";
import { Outcome, TraceCost, TraceDuration } from "@/features/traces/columns";
import { term } from "@/features/traces/filter";
import { formatCost, formatCount, plural } from "@/lib/format";
import { useZone } from "@/lib/range";
import { useUrl } from "@/lib/url";
import { Facts, Notice, ProjectLink, Status, Time, Tokens } from "@/ui";

function Alike({ name, value, badge }: { name: string; value: string; badge?: string }) {
  return (
    <ProjectLink to="traces" search={{ filter: term(name, value) }} className={badge && "badge tone-neutral"}>
      <span className="truncate">{badge ?? value}</span>
    </ProjectLink>
  );
}

function dearestOf(spans: Span[]): Span | undefined {
  const priced = spans.filter((span) => Number(span.cost_usd) > 0);
  if (priced.length > 1)
    return priced.reduce((most, span) => (Number(span.cost_usd) > Number(most.cost_usd) ? span : most));
}

export function TraceSummary({ trace }: { trace: TraceDetail }) {
  const [, change] = useUrl();
  const zone = useZone();
  const dearest = dearestOf(trace.spans);
  const labels = [
    trace.thread_id && (
      <ProjectLink key="thread" className="badge tone-accent" to={threadPage(trace.thread_id)}>
        <MessagesSquare />
        <span className="truncate">Thread {trace.thread_id}</span>
      </ProjectLink>
    ),
    trace.user_id && <Alike key="user" name="user" value={trace.user_id} badge={`user: ${trace.user_id}`} />,
    ...trace.tags.map((tag) => <Alike key={`tag ${tag}`} name="tag" value={tag} badge={`#${tag}`} />),
    ...Object.entries(trace.metadata).map(([key, value]) => (
      <Alike key={`meta ${key}`} name={`meta.${key}`} value={value} badge={`${key}: ${value}`} />
    )),
  ];
  const withoutPrice = trace.unpriced_calls - trace.calls_without_usage;

  return (
    <div className="trace-summary">
      <Facts
        items={[
          ["Status", <Status key="status" status={trace.status} />],
          ["Agent", <Alike key="agent" name="agent" value={trace.agent} />],
          [`Started, ${zone}`, <Time key="started" at={trace.started_at} />],
          ["Duration", <TraceDuration key="duration" trace={trace} />],
          ["Steps", formatCount(trace.steps)],
          ["Spans", formatCount(trace.span_count)],
          ["Tokens", <Tokens key="tokens" count={tokensOf(trace)} />],
          ["Cost", <TraceCost key="cost" trace={trace} />],
          [
            "Priciest call",
            dearest && (
              <button
                className="accent"
                title="Show the priciest call"
                onClick={() => change({ span: dearest.id, view: undefined, find: undefined })}
              >
                {formatCost(dearest.cost_usd)}
                {dearest.node && ` in ${dearest.node}`}
              </button>
            ),
          ],
        ]}
      />
      <div className="row wrap">
        {trace.status === "running" && <Outcome trace={trace} />}
        <div className="trace-labels">{labels}</div>
        {trace.model_calls > 0 && <WhyThisCost traceId={trace.id} />}
      </div>
      {trace.status !== "ok" && trace.message && (
        <Notice tone={trace.status === "interrupted" ? "warn" : "bad"}>
          {trace.status === "interrupted" && <strong>Asked a person: </strong>}
          {trace.message}
        </Notice>
      )}
      {trace.unpriced_calls > 0 && (
        <p className="muted small">
          {trace.calls_without_usage > 0 && `${plural(trace.calls_without_usage, "model call")} reported no usage. `}
          {withoutPrice > 0 && (
            <>
              The cost leaves out {plural(withoutPrice, "call")} with no price.{" "}
              <ProjectLink to="prices">Set a price</ProjectLink>
            </>
          )}
        </p>
      )}
    </div>
  );
}
