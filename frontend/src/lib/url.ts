import { useNavigate, useSearch } from "@tanstack/react-router";
import { useCallback } from "react";

export type Params = Record<string, string | number | boolean | null | undefined>;
export type Search = Record<string, string | undefined>;

/** "?a=1", leaving out what is empty. */
export function queryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** The address's query string, and a function that changes some of it. `undefined` removes a name. */
export function useUrl() {
  const search = useSearch({ strict: false }) as Search;
  const navigate = useNavigate();
  const change = useCallback(
    (changes: Search, { replace = false } = {}) =>
      void navigate({ to: ".", search: (old: Search) => ({ ...old, ...changes }), replace, resetScroll: false }),
    [navigate],
  );
  return [search, change] as const;
}

/** Like `useState`, kept in the address. */
export function useParam<Value extends string = string>(name: string, fallback: NoInfer<Value> = "" as Value) {
  const [search, change] = useUrl();
  const set = (value: Value | undefined) => change({ [name]: value === fallback ? undefined : value });
  return [(search[name] ?? fallback) as Value, set] as const;
}
