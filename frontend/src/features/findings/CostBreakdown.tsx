import { useState } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { formatCount, plural } from "@/lib/format";
import { Button, Cost, Dialog, Loaded, Meter, ProjectLink, Table } from "@/ui";
import type { Column } from "@/ui/Table";

type Breakdown = Schema<"CostBreakdown">;
type Share = Schema<"NodeShare">;

export function WhyThisCost({ traceId }: { traceId: string }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Why this cost?
      </Button>
      {open && (
        <Dialog title="Why this run cost what it did" wide onClose={() => setOpen(false)}>
          <CostBreakdown traceId={traceId} onLeave={() => setOpen(false)} />
        </Dialog>
      )}
    </>
  );
}

const rounded = (value: number) => formatCount(Math.round(value * 10) / 10);

function CostBreakdown({ traceId, onLeave }: { traceId: string; onLeave: () => void }) {
  const query = useApi<Breakdown>(`traces/${traceId}/cost`, {}, { live: [`trace:${traceId}`], everyMs: 2000 });
  const columns = (total: number): Column<Share>[] => [
    {
      header: "Node",
      cell: ({ node, span_id, reason }) => (
        <>
          <ProjectLink to={`traces/${traceId}`} search={{ span: span_id ?? undefined }} onClick={onLeave}>
            {node ?? "Outside any node"}
          </ProjectLink>
          <div className="muted small">{reason}</div>
        </>
      ),
    },
    { header: "Share", width: 110, wideOnly: true, cell: (share) => <Meter share={Number(share.cost_usd) / total} /> },
    { header: "Cost", numeric: true, cell: (share) => <Cost usd={share.cost_usd} unpriced={share.unpriced_calls} /> },
    { header: "Usual", numeric: true, cell: (share) => <Cost usd={share.usual_cost_usd} /> },
    { header: "Visits", numeric: true, cell: (share) => formatCount(share.visits) },
    {
      header: "Usual visits",
      numeric: true,
      wideOnly: true,
      cell: (share) => (share.usual_visits == null ? "–" : rounded(share.usual_visits)),
    },
  ];
  return (
    <Loaded query={query}>
      {(run) => (
        <div className="stack">
          <p>
            This run cost <Cost usd={run.cost_usd} />
            {run.times_median == null ? (
              ". Its agent has too few priced runs to compare it with."
            ) : (
              <>
                , <strong>{rounded(run.times_median)} times the median</strong> of <Cost usd={run.median_usd} /> over{" "}
                {plural(run.runs, "run")}.
              </>
            )}
          </p>
          <Table
            label="Cost by node"
            columns={columns(Number(run.cost_usd))}
            rows={run.nodes}
            rowKey={(share) => share.node ?? ""}
          />
        </div>
      )}
    </Loaded>
  );
}
