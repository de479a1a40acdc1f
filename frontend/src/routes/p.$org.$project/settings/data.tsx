import { createFileRoute } from "@tanstack/react-router";
import { Data } from "@/features/settings/Data";

export const Route = createFileRoute("/p/$org/$project/settings/data")({ component: Data });
