import { createFileRoute } from "@tanstack/react-router";
import { Members } from "@/features/settings/Members";

export const Route = createFileRoute("/p/$org/$project/settings/members")({ component: Members });
