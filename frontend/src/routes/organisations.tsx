import { createFileRoute } from "@tanstack/react-router";
import { OrganisationsPage } from "@/features/account/OrganisationsPage";

export const Route = createFileRoute("/organisations")({ component: OrganisationsPage });
