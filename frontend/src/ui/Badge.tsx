import type { ReactNode } from "react";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

export function Badge({ tone = "neutral", title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`badge tone-${tone}`} title={title}>
      {children}
    </span>
  );
}

const STATUS_TONES: Record<string, Tone> = {
  running: "accent",
  ok: "good",
  completed: "good",
  error: "bad",
  failed: "bad",
  stopped: "bad",
  interrupted: "warn",
  waiting: "warn",
};

/** The status of a trace, span or thread. */
export function Status({ status }: { status: string }) {
  return (
    <span className={`status tone-${STATUS_TONES[status] ?? "neutral"}`} data-status={status}>
      {status}
    </span>
  );
}
