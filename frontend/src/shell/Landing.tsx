import type { Me } from "@/lib/session";
import { projectsOf } from "./places";
import { Redirect, RequireLogin } from "./RequireLogin";

function startPage(me: Me): string {
  const homes = projectsOf(me).map(({ home }) => home);
  return homes.find((home) => home === localStorage.getItem("project")) ?? homes[0] ?? "/organisations";
}

/** Opens the project that was used last. */
export function Landing() {
  return <RequireLogin>{(me) => <Redirect to={() => startPage(me)} />}</RequireLogin>;
}
