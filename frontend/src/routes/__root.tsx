import "@/lib/theme";
import { createRootRoute } from "@tanstack/react-router";

export const Route = createRootRoute();
