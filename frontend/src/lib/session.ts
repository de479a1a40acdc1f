import { useApi } from "@/api/queries";
import { useProject } from "./project";

export type Me = {
  email: string;
  name: string;
  mail_enabled: boolean;
  organisations: { slug: string; name: string; role: string; projects: { slug: string; name: string }[] }[];
};

export const useMe = () => useApi<Me>("/api/v1/me");

/** What to offer in the open project. The server checks every request regardless. */
export function useCan() {
  const { org } = useProject();
  const role = useMe().data?.organisations.find(({ slug }) => slug === org)?.role;
  const manage = role === "owner" || role === "admin";
  return { manage, write: manage || role === "member" };
}
