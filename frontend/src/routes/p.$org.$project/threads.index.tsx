import { createFileRoute } from "@tanstack/react-router";
import { ThreadsPage } from "@/features/threads/ThreadsPage";

export const Route = createFileRoute("/p/$org/$project/threads/")({ component: ThreadsPage });
