import { useState, type ReactNode } from "react";
import type { Paged, Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import type { Trace } from "@/api/types";
import { useProject } from "@/lib/project";
import { Redirect } from "@/shell/RequireLogin";
import { Page, ProjectLink } from "@/ui";
import { Connect } from "./Connect";

type Props = { title: string; opensTrace?: boolean; children: ReactNode };

/** Stands in for `children` until the project has a trace. With `opensTrace`, it then turns into that trace. */
export function FirstRun({ title, opensTrace, children }: Props) {
  const { home } = useProject();
  const [waited, setWaited] = useState(false);
  const query = useApi<Paged<Trace>>(
    "traces",
    { limit: 1 },
    { live: ["traces"], everyMs: (page) => (isEmpty(page) ? 200 : Infinity) },
  );
  const first = query.data?.results[0];
  // A project whose traces have all expired is not new: its charts remain.
  const extent = useApi<Schema<"Extent">>(
    "extent",
    {},
    { enabled: isEmpty(query.data), fixed: true, version: "at first" },
  );
  if (isEmpty(query.data) && extent.data?.first_at === null && !waited) setWaited(true);

  if (first && waited && opensTrace) return <Redirect to={() => `${home}/traces/${first.id}`} />;
  if (first || !waited) return children;
  return (
    <Page title={title}>
      <div className="first-run stack">
        <div>
          <h2>Send your first trace</h2>
          <p className="muted">Run your agent with one of these set-ups. Its first run appears here as it starts.</p>
        </div>
        <Connect firstKey />
        <div className="row wrap spread">
          <output className="status tone-accent" data-status="running">
            Waiting for the first trace
          </output>
          <ProjectLink className="small" to="ingest">
            Sent one already? See what was refused
          </ProjectLink>
        </div>
      </div>
    </Page>
  );
}

const isEmpty = (page: unknown) => (page as Paged<Trace> | undefined)?.results.length === 0;
