import { useQuery } from "@tanstack/react-query";
import { request, type Schema } from "@/api/client";
import { useProject } from "./project";

export type Me = Schema<"Me">;

export const useMe = () => useQuery({ queryKey: ["me"], queryFn: () => request<Me>("/api/v1/me"), staleTime: 5000 });

/** What to offer in the open project. The server checks every request regardless. */
export function useCan() {
  const { org } = useProject();
  const role = useMe().data?.organisations.find(({ slug }) => slug === org)?.role;
  const manage = role === "owner" || role === "admin";
  return { manage, write: manage || role === "member" };
}
