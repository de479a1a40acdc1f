import { createFileRoute } from "@tanstack/react-router";
import { AuditLog } from "@/features/settings/AuditLog";

export const Route = createFileRoute("/p/$org/$project/settings/audit")({ component: AuditLog });
