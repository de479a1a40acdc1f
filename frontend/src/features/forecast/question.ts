import type { Schema } from "@/api/client";

export type Forecast = Schema<"Forecast">;
export type WhatIf = Schema<"WhatIf">;

/** All that the page asks, apart from which graph. It is kept in the address, so a forecast can be shared. */
export type Settings = {
  runs: number;
  runs_per_month?: number;
  models: string[];
  prices: Record<string, Schema<"TrialPrice">>;
  what_if: Partial<WhatIf>;
};

const DEFAULTS: Settings = { runs: 10_000, models: [], prices: {}, what_if: {} };

export function readSettings(text: string | undefined): Settings {
  try {
    return { ...DEFAULTS, ...JSON.parse(text ?? "{}") };
  } catch {
    return DEFAULTS; // an address that was cut short
  }
}

export const POPULAR_MODELS = [
  "gpt-5",
  "gpt-5-mini",
  "gpt-4.1",
  "gpt-4o-mini",
  "claude-opus-4-5",
  "claude-sonnet-4-5",
  "claude-haiku-4-5",
  "gemini-2.5-pro",
  "gemini-2.5-flash",
  "deepseek-chat",
];

export const EXAMPLE = `start: plan
start_tokens: [100, 400]
model: gpt-4.1
nodes:
  plan:
    output_tokens: [400, 700]
    next:
      search: 0.95
      give_up: 0.05
  search:
    output_tokens: [400, 700]
    next: plan
    max_visits: 56
    then: answer
  give_up:
    output_tokens: [400, 700]
  answer:
    output_tokens: [400, 700]
`;
