import { useRouter } from "@tanstack/react-router";
import { useEffect, type ReactNode } from "react";
import { ApiError } from "@/api/client";
import { useMe, type Me } from "@/lib/session";
import { queryString } from "@/lib/url";
import { Loaded } from "@/ui";

export function Redirect({ to }: { to: () => string }) {
  const { history } = useRouter();
  // oxlint-disable-next-line exhaustive-deps -- once: the address that `to` reads changes as a result
  useEffect(() => history.replace(to()), [history]);
  return null;
}

function loginPage(): string {
  const here = location.pathname + location.search;
  return location.pathname === "/login" ? here : `/login${queryString({ next: here === "/" ? null : here })}`;
}

export function RequireLogin({ children }: { children: (me: Me) => ReactNode }) {
  const me = useMe();
  const loggedOut = me.error instanceof ApiError && [401, 403].includes(me.error.status) && !me.isFetching;
  return loggedOut ? <Redirect to={loginPage} /> : <Loaded query={me}>{children}</Loaded>;
}
