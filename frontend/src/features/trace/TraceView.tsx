import "./trace.css";
import { lazy, Suspense, useMemo } from "react";
import type { TraceDetail } from "@/api/types";
import { TraceFindings } from "@/features/findings/TraceFindings";
import { useParam, useUrl } from "@/lib/url";
import { Loading, Tabs } from "@/ui";
import { Conversation } from "./Conversation";
import { Scores } from "./Scores";
import { SpanPanel } from "./SpanPanel";
import { Timeline } from "./Timeline";
import { TraceSummary } from "./TraceSummary";
import { buildTree, whereItEnded } from "./tree";

const RunGraph = lazy(async () => ({ default: (await import("@/features/graph/RunGraph")).RunGraph }));

export function TraceView({ trace }: { trace: TraceDetail }) {
  const [search, change] = useUrl();
  const [view, setView] = useParam("view", "timeline");
  const tree = useMemo(() => buildTree(trace.spans), [trace.spans]);
  const selected = tree.find(({ span }) => span.id === search.span) ?? whereItEnded(tree.at(0));
  const select = (span?: string) => change({ span }, { replace: true });

  const views = {
    timeline: "Timeline",
    graph: "Graph",
    conversation: "Conversation",
    scores: `Scores and notes${trace.scores.length ? ` (${trace.scores.length})` : ""}`,
  };

  return (
    <div className="trace">
      <TraceSummary trace={trace} />
      <TraceFindings traceId={trace.id} />
      <Tabs<string>
        label="Views of the trace"
        value={view in views ? view : "timeline"}
        options={views}
        onChange={setView}
      >
        {view === "conversation" ? (
          <Conversation trace={trace} root={tree.at(0)?.span} />
        ) : view === "scores" ? (
          <div className="reading">
            <Scores trace={trace} />
          </div>
        ) : view === "graph" ? (
          <Suspense fallback={<Loading />}>
            <RunGraph
              traceId={trace.id}
              selectedSpanId={search.span}
              onSelectSpan={(span) => change({ span, view: undefined })}
            />
          </Suspense>
        ) : (
          <div className="trace-split" data-span-open={!!search.span}>
            <div className="trace-main">
              <Timeline trace={trace} tree={tree} selected={selected} onSelect={select} />
            </div>
            {selected && <SpanPanel key={selected.span.id} trace={trace} branch={selected} onClose={() => select()} />}
          </div>
        )}
      </Tabs>
    </div>
  );
}
