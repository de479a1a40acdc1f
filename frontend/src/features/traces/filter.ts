/** Just enough of the server's filter language to build terms and swap them. The server parses it. */

const TERM = /(?:"(?:\\.|[^"\\])*"?|[^\s"])+/g;

export const term = (name: string, value: string) =>
  `${name}:${/^[\w.@/-]+$/.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;

export const termsOf = (filter: string): string[] => filter.match(TERM) ?? [];

export const valueOf = (filter: string, name: string) =>
  termsOf(filter)
    .find((one) => one.startsWith(`${name}:`))
    ?.slice(name.length + 1) ?? "";

/** The filter with its terms of that name replaced by one, or by none if `value` is empty. */
export function withTerm(filter: string, name: string, value: string): string {
  const others = termsOf(filter).filter((one) => !one.startsWith(`${name}:`));
  return (value ? [term(name, value), ...others] : others).join(" ");
}

/** The term still being typed, and what comes before it. */
export function splitLast(filter: string): [before: string, last: string] {
  const last = termsOf(filter).at(-1) ?? "";
  return last && filter.endsWith(last) ? [filter.slice(0, -last.length), last] : [filter, ""];
}
