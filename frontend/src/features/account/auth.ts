import { useMutation } from "@tanstack/react-query";
import { ApiError, csrfToken, type Method } from "@/api/client";

export const AUTH = "/api/auth/browser/v1";

/** What django-allauth answers. A 401 is no failure there: it says which step comes next. */
export type AuthReply = {
  status: number;
  data?: { flows?: { id: string; is_pending?: boolean }[]; unused_codes?: string[] };
  meta?: { is_authenticated?: boolean; secret?: string; totp_url?: string };
  errors?: { message: string }[];
};

const REFUSALS: Record<number, string> = {
  403: "This is not allowed. If the page has been open for long, reload it.",
  409: "This step is out of date. Reload the page and start again.",
  429: "Too many attempts. Wait a few minutes and try again.",
};

export async function auth(method: Method, path: string, body?: unknown): Promise<AuthReply> {
  const reply = await fetch(`${AUTH}/${path}`, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRFToken": csrfToken() },
    body: JSON.stringify(body),
  });
  const answer: AuthReply = await reply.json().catch(() => ({}));
  if (reply.status === 401 && answer.meta?.is_authenticated) {
    throw new ApiError("That took a while. Close this and start again, to confirm that it is you.", 401);
  }
  if (reply.ok || reply.status === 401 || reply.status === 404) return answer;
  const said = answer.errors?.map(({ message }) => message).join(" ");
  throw new ApiError(said ?? REFUSALS[reply.status] ?? `The server answered ${reply.status}.`, reply.status);
}

export function useAuth(method: Method, path: string, onSuccess?: (reply: AuthReply) => void) {
  return useMutation({
    mutationFn: (body?: Record<string, string | undefined>) => auth(method, path, body),
    onSuccess,
  });
}

export const awaits = (reply: AuthReply | undefined, step: string) =>
  !!reply?.data?.flows?.some(({ id, is_pending }) => id === step && is_pending);

/** Loads a page afresh, so that nothing fetched for nobody, or for someone else, stays. Never leaves this site. */
export function enter(next = "/") {
  const target = URL.parse(next, location.origin);
  location.replace(target?.origin === location.origin ? target.href : "/");
}

export async function logOut() {
  await auth("DELETE", "auth/session");
  // A fresh page, so that nothing of this person's stays in memory.
  location.assign("/login");
}
