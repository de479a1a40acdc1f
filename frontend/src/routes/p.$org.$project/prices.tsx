import { createFileRoute } from "@tanstack/react-router";
import { PricesPage } from "@/features/prices/PricesPage";

export const Route = createFileRoute("/p/$org/$project/prices")({ component: PricesPage });
