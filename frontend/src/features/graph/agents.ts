import type { Paged, Schema } from "@/api/client";
import { useApi } from "@/api/queries";

export const useAgents = () =>
  useApi<Paged<Schema<"GraphAgent">>>("graph/agents", {}, { live: ["traces"], everyMs: 5000 });
