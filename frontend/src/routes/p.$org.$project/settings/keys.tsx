import { createFileRoute } from "@tanstack/react-router";
import { Keys } from "@/features/settings/Keys";

export const Route = createFileRoute("/p/$org/$project/settings/keys")({ component: Keys });
