import { createFileRoute } from "@tanstack/react-router";
import { FirstRun } from "@/features/ingest/FirstRun";
import { TracesPage } from "@/features/traces/TracesPage";

export const Route = createFileRoute("/p/$org/$project/traces/")({
  component: () => (
    <FirstRun title="Traces">
      <TracesPage />
    </FirstRun>
  ),
});
