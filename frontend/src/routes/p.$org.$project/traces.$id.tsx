import { createFileRoute } from "@tanstack/react-router";
import { TracePage } from "@/features/trace/TracePage";

export const Route = createFileRoute("/p/$org/$project/traces/$id")({ component: TracePage });
