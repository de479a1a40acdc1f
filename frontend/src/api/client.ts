import { queryString, type Params } from "@/lib/url";
import { parseJson } from "./json";
import type { components } from "./schema.gen";

/** A type from the server's OpenAPI schema, by name. */
export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];
export type Paged<Row> = { results: Row[]; next: string | null };
export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 when there was no reply. */
    readonly status: number,
    readonly fields: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export const csrfToken = () => /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";

type Options = { method?: Method; params?: Params; body?: unknown; signal?: AbortSignal };

export async function request<Reply>(url: string, { method = "GET", params = {}, body, signal }: Options = {}) {
  const reply = await fetch(url + queryString(params), {
    method,
    signal,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError("The server can't be reached.", 0);
  });
  if (!reply.ok) {
    // A proxy's error page is not JSON.
    const problem = await reply.json().catch(() => ({}));
    throw new ApiError(problem.detail ?? `The server answered ${reply.status}.`, reply.status, problem.fields);
  }
  const text = await reply.text();
  return (text ? parseJson(text) : null) as Reply;
}
