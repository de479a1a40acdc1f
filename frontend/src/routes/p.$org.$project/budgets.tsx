import { createFileRoute } from "@tanstack/react-router";
import { BudgetsPage } from "@/features/budgets/BudgetsPage";

export const Route = createFileRoute("/p/$org/$project/budgets")({ component: BudgetsPage });
