import { createFileRoute } from "@tanstack/react-router";
import { Landing } from "@/shell/Landing";

export const Route = createFileRoute("/")({ component: Landing });
