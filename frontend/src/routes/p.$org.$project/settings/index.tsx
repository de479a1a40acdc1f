import { createFileRoute } from "@tanstack/react-router";
import { General } from "@/features/settings/SettingsPage";

export const Route = createFileRoute("/p/$org/$project/settings/")({ component: General });
