import "./graph.css";
import { ChevronLeft, ChevronRight, Workflow } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { formatCount } from "@/lib/format";
import { Button, Empty, Loaded } from "@/ui";
import { Canvas } from "./Canvas";
import { MermaidButton } from "./MermaidButton";
import { runDrawing } from "./runDrawing";
import { StepState } from "./StepState";

type Props = { traceId: string; selectedSpanId?: string; onSelectSpan?: (spanId: string) => void };

/** One run's way through its graph. It fills its parent, which must be a flex column. */
export function RunGraph(props: Props) {
  const graph = useApi<Schema<"RunGraph">>(`traces/${props.traceId}/graph`, {}, { live: [`trace:${props.traceId}`] });
  return (
    <Loaded query={graph}>
      {(data) =>
        data.steps.length ? (
          <Replay key={props.traceId} graph={data} {...props} />
        ) : (
          <Empty icon={Workflow} title="No graph nodes">
            {data.status === "running" ? "None has been reported yet." : "This run reported no LangGraph nodes."}
          </Empty>
        )
      }
    </Loaded>
  );
}

function Replay({ graph, traceId, selectedSpanId, onSelectSpan }: Props & { graph: Schema<"RunGraph"> }) {
  const { steps } = graph;
  // By span, because a step that arrives late can take a place before the chosen one.
  const [chosenId, setChosenId] = useState(selectedSpanId);
  const chosen = steps.findIndex((step) => step.span_id === chosenId);
  const at = chosen < 0 ? steps.length - 1 : chosen;
  const live = graph.status === "running";
  const choose = (index: number) => setChosenId(steps[index]?.span_id);

  function chooseNextVisit(name: string) {
    const later = steps.findIndex((step, index) => step.node === name && index > chosen);
    choose(later < 0 ? steps.findIndex((step) => step.node === name) : later);
  }

  return (
    <div className="run-graph">
      <div className="run-graph-parts">
        <Canvas drawing={runDrawing(graph, chosen < 0 ? undefined : chosen)} onNode={chooseNextVisit} />
        <StepState traceId={traceId} step={steps[at]} onOpen={onSelectSpan} />
      </div>
      <div className="run-graph-slider row wrap">
        <Button small icon={ChevronLeft} label="Previous step" disabled={at === 0} onClick={() => choose(at - 1)} />
        <Button
          small
          icon={ChevronRight}
          label="Next step"
          disabled={at === steps.length - 1}
          onClick={() => choose(at + 1)}
        />
        <input
          type="range"
          aria-label="Step"
          aria-valuetext={`${at + 1}, ${steps[at].node}`}
          min={1}
          max={steps.length}
          value={at + 1}
          onChange={(event) => choose(event.target.valueAsNumber - 1)}
        />
        <span className="figure small">
          {live && chosen < 0 && !graph.live_steps ? "Last finished step" : "Step"} {formatCount(at + 1)} of{" "}
          {formatCount(steps.length)}
        </span>
        <Button small variant="ghost" disabled={chosen < 0} onClick={() => setChosenId(undefined)}>
          {live ? "Follow live" : "Whole run"}
        </Button>
        <MermaidButton small path={`traces/${traceId}/graph/mermaid`} />
      </div>
    </div>
  );
}
