import { createFileRoute } from "@tanstack/react-router";
import { FindingsPage } from "@/features/findings/FindingsPage";

export const Route = createFileRoute("/p/$org/$project/findings")({ component: FindingsPage });
