import type { Schema } from "@/api/client";
import { formatCost, formatDuration, plural } from "@/lib/format";

export type Rule = Schema<"RuleStatus">;

type Kind = {
  label: string;
  /** The labels of the fields that this kind uses. */
  threshold?: string;
  minutes?: string;
  windowed?: boolean;
  describe: (rule: Rule) => string;
};

const span = ({ minutes }: Rule) => plural(minutes, "minute");

export const RULE_KINDS: Record<Rule["kind"], Kind> = {
  error_rate: {
    label: "Error rate",
    threshold: "At least (%)",
    minutes: "Over (minutes)",
    windowed: true,
    describe: (rule) => `${rule.threshold}% or more fail over ${span(rule)}`,
  },
  latency: {
    label: "p95 latency",
    threshold: "At least (ms)",
    minutes: "Over (minutes)",
    windowed: true,
    describe: (rule) => `p95 reaches ${formatDuration(rule.threshold)} over ${span(rule)}`,
  },
  run_cost: {
    label: "Cost of one run",
    threshold: "At least (USD)",
    describe: (rule) => `A run costs ${formatCost(rule.threshold)} or more`,
  },
  finding: {
    label: "New finding",
    describe: ({ finding_kinds }) => `A new finding${finding_kinds.length ? `: ${finding_kinds.join(", ")}` : ""}`,
  },
  waiting: {
    label: "Interrupt left waiting",
    minutes: "For (minutes)",
    describe: (rule) => `A thread waits for a person for ${span(rule)}`,
  },
  silence: { label: "Silence", minutes: "For (minutes)", describe: (rule) => `No run starts for ${span(rule)}` },
};
