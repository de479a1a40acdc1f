import { createFileRoute } from "@tanstack/react-router";
import { FirstRun } from "@/features/ingest/FirstRun";
import { OverviewPage } from "@/features/overview/OverviewPage";

export const Route = createFileRoute("/p/$org/$project/")({
  component: () => (
    <FirstRun title="Overview" opensTrace>
      <OverviewPage />
    </FirstRun>
  ),
});
