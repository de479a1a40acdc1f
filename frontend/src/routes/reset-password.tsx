import { createFileRoute } from "@tanstack/react-router";
import { ResetPasswordPage } from "@/features/account/passwordPages";

export const Route = createFileRoute("/reset-password")({ component: ResetPasswordPage });
