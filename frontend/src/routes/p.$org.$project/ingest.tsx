import { createFileRoute } from "@tanstack/react-router";
import { IngestPage } from "@/features/ingest/IngestPage";

export const Route = createFileRoute("/p/$org/$project/ingest")({ component: IngestPage });
