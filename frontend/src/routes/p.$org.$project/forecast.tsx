import { createFileRoute } from "@tanstack/react-router";
import { ForecastPage } from "@/features/forecast/ForecastPage";

export const Route = createFileRoute("/p/$org/$project/forecast")({ component: ForecastPage });
