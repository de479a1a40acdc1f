import type { Schema } from "@/api/client";
import { Badge } from "@/ui";
import type { Tone } from "@/ui/Badge";

export type Finding = Schema<"RunFinding">;
export type Group = Schema<"GroupOfFindings">;
type Kind = Finding["kind"];

export const KINDS: Record<Kind, { label: string; tone: Tone; advice: string }> = {
  loop: {
    label: "Loop",
    tone: "bad",
    advice: "Give the cycle a way out when a tool finds nothing, and cap the run with a step or cost limit.",
  },
  stuck: { label: "Stuck", tone: "bad", advice: "Look for a call with no timeout, or a lock that is never released." },
  dead_process: {
    label: "Dead process",
    tone: "bad",
    advice: "Look for a restart, a deployment or an out-of-memory kill at that time.",
  },
  retry_storm: {
    label: "Retry storm",
    tone: "bad",
    advice: "Back off between attempts, and retry in one place: a node's policy multiplies the client's own retries.",
  },
  token_growth: {
    label: "Token growth",
    tone: "warn",
    advice: "Every later call pays for this message again. Trim or summarise it before it joins the history.",
  },
  state_growth: {
    label: "State growth",
    tone: "warn",
    advice: "A checkpointer writes changed state at every step. Keep large values elsewhere and hold a reference.",
  },
  cost_outlier: {
    label: "Cost outlier",
    tone: "warn",
    advice: "Open a run to see its cost by node beside the agent's usual.",
  },
  latency_outlier: {
    label: "Latency outlier",
    tone: "warn",
    advice: "Open a run to see which call inside the node took the time.",
  },
  tool_error: {
    label: "Tool error",
    tone: "warn",
    advice: "The run may still have ended well, with an answer made without this tool.",
  },
  unknown_tool: {
    label: "Unknown tool",
    tone: "warn",
    advice: "Check that the prompt names only tools that are bound, and that the tool node has the same list.",
  },
  lost_history: {
    label: "Lost history",
    tone: "warn",
    advice: "Use a checkpointer that all processes share. One in memory forgets at each restart.",
  },
  thread_per_turn: {
    label: "New thread each turn",
    tone: "warn",
    advice: "Make the thread id once for a conversation, and pass the same one with each turn.",
  },
};

export const LIVE = { live: ["findings"], everyMs: 1000 };

export function KindBadge({ kind }: { kind: Kind }) {
  return <Badge tone={KINDS[kind].tone}>{KINDS[kind].label}</Badge>;
}
