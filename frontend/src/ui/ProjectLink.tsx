import { Link } from "@tanstack/react-router";
import type { ComponentProps } from "react";
import { useProjectTarget } from "@/lib/project";
import type { Search } from "@/lib/url";

type Props = Omit<ComponentProps<"a">, "href"> & { to: string; search?: Search };

/** A link within the open project, such as `to="traces"`. */
export function ProjectLink({ to, search, ...rest }: Props) {
  const target = useProjectTarget();
  return <Link {...target(to, search)} activeOptions={{ exact: to === "", includeSearch: false }} {...rest} />;
}
