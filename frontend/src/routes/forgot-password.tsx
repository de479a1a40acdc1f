import { createFileRoute } from "@tanstack/react-router";
import { ForgotPasswordPage } from "@/features/account/passwordPages";

export const Route = createFileRoute("/forgot-password")({ component: ForgotPasswordPage });
