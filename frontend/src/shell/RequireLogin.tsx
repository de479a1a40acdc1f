import { useRouter } from "@tanstack/react-router";
import { useEffect, type ReactNode } from "react";
import { useMe, type Me } from "@/lib/session";
import { queryString } from "@/lib/url";
import { Loaded } from "@/ui/states";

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
  return <Loaded query={useMe()}>{(me) => (me.user ? children(me) : <Redirect to={loginPage} />)}</Loaded>;
}
