import { createFileRoute } from "@tanstack/react-router";
import { ThreadPage } from "@/features/threads/ThreadPage";

export const Route = createFileRoute("/p/$org/$project/threads/$")({ component: ThreadPage });
