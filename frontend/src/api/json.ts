/** A number that a double can't hold. `JSON.stringify` writes its digits unchanged. */
type ExactNumber = { readonly rawJSON: string };

declare global {
  interface JSON {
    rawJSON?(text: string): ExactNumber;
    isRawJSON?(value: unknown): boolean;
  }
}

const isExactNumber = (value: unknown): value is ExactNumber => JSON.isRawJSON?.(value) ?? false;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);

// A reviver makes parsing several times slower, so it only runs on text that may hold such a number.
const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+e[+-]?\d{3})/i;

const significantDigits = (numeral: string) => numeral.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || !context?.source) return value;
  const whole = Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  const same = significantDigits(context.source) === significantDigits(String(value));
  return same && (whole || /e/i.test(context.source)) ? value : JSON.rawJSON!(context.source);
}

export const parseJson = (text: string): unknown => JSON.parse(text, LONG_NUMBER.test(text) ? keepDigits : undefined);
