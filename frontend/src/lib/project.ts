import { useNavigate, useParams } from "@tanstack/react-router";
import { useUrl, type Search } from "./url";

/** The open project, from the address. */
export function useProject() {
  const { org = "", project = "" } = useParams({ strict: false }) as { org?: string; project?: string };
  return { org, project, home: `/p/${org}/${project}`, api: `/api/v1/projects/${org}/${project}` };
}

/** Turns a place in the project ("traces", "" for the overview) into a link's options. The range and zone come along. */
export function useProjectTarget() {
  const { home } = useProject();
  const [{ range, from, to, tz }] = useUrl();
  return (place: string, search: Search = {}) => ({
    to: place ? `${home}/${place}` : home,
    search: { ...("from" in search || "range" in search ? {} : { range, from, to }), tz, ...search },
  });
}

export function useGo() {
  const navigate = useNavigate();
  const target = useProjectTarget();
  return (place: string, search?: Search) => void navigate(target(place, search));
}
