import type { Schema } from "./client";

export type Trace = Schema<"TraceOut">;
export type TraceDetail = Schema<"TraceDetailOut">;
export type Span = Schema<"SpanOut">;
export type SpanDetail = Schema<"SpanDetailOut">;
export type Score = Schema<"ScoreOut">;
export type Thread = Schema<"ThreadOut">;
export type Message = Schema<"Message">;
export type Stats = Schema<"Stats">;
export type Totals = Schema<"Totals">;

/** Null where the calls gave no usage. */
export const tokensOf = (usage: Pick<Trace, "input_tokens" | "output_tokens">) =>
  usage.input_tokens === null ? null : usage.input_tokens + (usage.output_tokens ?? 0);
