import { createFileRoute } from "@tanstack/react-router";
import { UsersPage } from "@/features/threads/UsersPage";

export const Route = createFileRoute("/p/$org/$project/users")({ component: UsersPage });
