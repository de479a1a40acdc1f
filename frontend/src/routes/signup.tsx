import { createFileRoute } from "@tanstack/react-router";
import { SignupPage } from "@/features/account/LoginPage";

export const Route = createFileRoute("/signup")({ component: SignupPage });
