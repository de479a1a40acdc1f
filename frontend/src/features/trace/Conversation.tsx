import { MessagesSquare } from "lucide-react";
import type { Span, TraceDetail } from "@/api/types";
import { Chat } from "@/features/content/Chat";
import { joined } from "@/features/content/history";
import { Empty, Loaded } from "@/ui";
import { useSpan } from "./queries";

/** The graph's final state holds the whole chat. Failing that, the last model call saw most of it. */
export function Conversation({ trace, root }: { trace: TraceDetail; root?: Span }) {
  const lastCall = trace.spans.findLast((span) => span.kind === "model" && !span.repeat_of);
  const [state, call] = [useSpan(trace.id, root), useSpan(trace.id, lastCall)];
  const [fromState, fromCall] = [state, call].map(({ data }) =>
    joined(data?.messages.input ?? [], data?.messages.output ?? []),
  );
  const messages = fromState.length >= fromCall.filter(({ role }) => role !== "system").length ? fromState : fromCall;
  const turnStart = Math.max(
    0,
    messages.findLastIndex(({ role }) => role === "user"),
  );

  return (
    <div className="reading" tabIndex={0}>
      <Loaded query={lastCall && !call.data ? call : state}>
        {() =>
          messages.length ? (
            <Chat messages={messages} earlier={turnStart > 1 ? turnStart : 0} />
          ) : (
            <Empty icon={MessagesSquare} title="This run holds no chat messages">
              Its inputs and outputs are on the timeline.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
