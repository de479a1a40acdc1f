import type { Paged } from "@/api/client";
import { useApi } from "@/api/queries";
import type { Thread, Trace } from "@/api/types";
import { threadPage } from "@/features/threads/address";
import { Outcome, Preview, titleOf, traceColumns, TraceCost, TraceDuration } from "@/features/traces/columns";
import { withTerm } from "@/features/traces/filter";
import { Card, Elapsed, Empty, Loaded, ProjectLink, Table } from "@/ui";
import { SLOWLY, type Period } from "./period";

const FEW = 4;
// Enough to say how many there are in any but a very busy project.
const COUNTED = 100;

const countOf = (page?: Paged<unknown>) => !!page?.results.length && `${page.results.length}${page.next ? "+" : ""}`;

export function RunningNow({ agent }: { agent: string }) {
  const filter = withTerm("status:running", "agent", agent);
  // Oldest first: a run that has gone on for long is the one to look at.
  const query = useApi<Paged<Trace>>(
    "traces",
    { filter, sort: "started_at", limit: COUNTED },
    { live: ["traces"], everyMs: 500 },
  );
  const all = (
    <ProjectLink to="traces" search={{ filter, range: undefined }}>
      All running
    </ProjectLink>
  );
  return (
    <Card flush title="Running now" hint={countOf(query.data)} actions={all}>
      <Loaded query={query}>
        {({ results }) => (
          <div className="short-list">
            {results.slice(0, FEW).map((trace) => (
              <ProjectLink key={trace.id} to={`traces/${trace.id}`}>
                <span className="truncate">{titleOf(trace)}</span>
                <TraceDuration trace={trace} />
                <Outcome trace={trace} />
                <TraceCost trace={trace} />
              </ProjectLink>
            ))}
            {!results.length && <p className="muted">Nothing is running.</p>}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

export function Waiting() {
  const query = useApi<Paged<Thread>>("threads", { status: "waiting", limit: COUNTED }, SLOWLY);
  const all = (
    <ProjectLink to="threads" search={{ status: "waiting", range: undefined }}>
      All waiting
    </ProjectLink>
  );
  return (
    <Card flush title="Waiting for a person" hint={countOf(query.data)} actions={all}>
      <Loaded query={query}>
        {({ results }) => (
          <div className="short-list">
            {results.slice(0, FEW - 1).map(({ id, last_run: run, waiting_since }) => (
              <ProjectLink key={id} to={threadPage(id)}>
                <span className="truncate">{run.message || run.question || id}</span>
                <Elapsed since={waiting_since ?? run.started_at} />
                <span className="muted truncate">{[run.agent, run.user_id].filter(Boolean).join(" · ")}</span>
              </ProjectLink>
            ))}
            {!results.length && <p className="muted">No run is waiting for an answer.</p>}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

const EXPENSIVE_COLUMNS = traceColumns((trace) => <Preview trace={trace} to={`traces/${trace.id}`} />)
  .filter(({ header }) => ["Question and answer", "Started", "Steps", "Cost"].includes(header))
  .map((column) => ({ width: "60%", ...column }));

export function MostExpensive({ period }: { period: Period }) {
  const query = useApi<Paged<Trace>>(
    "traces",
    { ...period.range, agent: period.agent, sort: "-cost_usd", limit: 5 },
    SLOWLY,
  );
  const all = (
    <ProjectLink to="traces" search={period.traces("", { sort: "-cost_usd" })}>
      All by cost
    </ProjectLink>
  );
  return (
    <Card flush title="Most expensive runs" actions={all}>
      <Loaded query={query}>
        {({ results }) => (
          <Table
            label="Most expensive runs"
            columns={EXPENSIVE_COLUMNS}
            rows={results}
            rowKey={({ id }) => id}
            empty={<Empty title="No runs in this range" />}
          />
        )}
      </Loaded>
    </Card>
  );
}
