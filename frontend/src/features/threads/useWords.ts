import type { Message, Trace } from "@/api/types";
import { useSpan, useTrace } from "@/features/trace/queries";

// A preview is cut short and put on one line, which spoils Markdown.
const SPOILT = /…$|[#*`|]| - | 1\. /;

function lastWords(messages: Message[] | undefined, role: Message["role"]) {
  const parts = messages?.findLast((message) => message.role === role)?.parts ?? [];
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}

/** A run's question and answer, read whole from its root span where the previews won't do. */
export function useWords({ id, question, answer }: Trace) {
  const [needsQuestion, needsAnswer] = [question, answer].map((preview) => SPOILT.test(preview ?? ""));
  const spans = useTrace(id, needsQuestion || needsAnswer).data?.spans ?? [];
  const root = spans.find((span) => !span.parent_id) ?? spans.at(0);
  const messages = useSpan(id, root).data?.messages;
  return {
    question: (needsQuestion && lastWords(messages?.input, "user")) || question,
    answer: (needsAnswer && lastWords(messages?.output, "assistant")) || answer,
  };
}
