import { createFileRoute } from "@tanstack/react-router";
import { Shell } from "@/shell/Shell";

export const Route = createFileRoute("/p/$org/$project")({ component: Shell });
