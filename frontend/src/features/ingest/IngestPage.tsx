import { CircleCheck, RotateCw } from "lucide-react";
import type { Paged, Schema } from "@/api/client";
import { useAction, useApi } from "@/api/queries";
import { formatCount, formatDuration, UNKNOWN } from "@/lib/format";
import { useCan } from "@/lib/session";
import { Badge, Button, Card, Empty, Loaded, Notice, Page, Stat, Table, Time, type Column } from "@/ui";
import { Connect } from "./Connect";

type Problem = Schema<"IngestProblem">;

const POLLED = { pollMs: 2000 };
const KINDS = {
  set_aside: <Badge tone="bad">Batch set aside</Badge>,
  refused: <Badge tone="warn">Request refused</Badge>,
  rejected: <Badge tone="warn">Span rejected</Badge>,
  changed: <Badge>Span kept in part</Badge>,
};

export function IngestPage() {
  const { manage } = useCan();
  const pipeline = useApi<Schema<"Pipeline">>("pipeline", {}, POLLED);
  const problems = useApi<Paged<Problem>>("pipeline/problems", {}, POLLED);
  const lastAt = useApi<Schema<"Extent">>("extent", {}, { live: ["traces"] }).data?.last_at;
  const retry = useAction<number>("POST", (id) => `pipeline/problems/${id}/retry`);

  const columns: Column<Problem>[] = [
    { header: "What", cell: ({ kind }) => KINDS[kind] },
    { header: "Reason", width: "60%", cell: ({ reason }) => <div className="problem-reason">{reason}</div> },
    { header: "Count", numeric: true, cell: ({ count }) => formatCount(count) },
    { header: "Last seen", numeric: true, cell: ({ at }) => <Time at={at} /> },
    {
      header: "",
      numeric: true,
      cell: ({ id, retryable }) =>
        retryable &&
        manage && (
          <Button small icon={RotateCw} onClick={() => retry.mutate(id!)}>
            Retry
          </Button>
        ),
    },
  ];

  return (
    <Page title="Ingest">
      <Loaded query={pipeline}>
        {({ waiting_batches, unindexed_traces, oldest_pending_s: age, failed }) => (
          <div className="stats">
            <Stat
              label="Backlog"
              note={age === null ? "Up to date" : `The oldest has waited ${formatDuration(age * 1000)}`}
            >
              {formatCount(waiting_batches)}
            </Stat>
            <Stat label="Not yet searchable" note="Traces being indexed">
              {formatCount(unindexed_traces)}
            </Stat>
            <Stat label="Set aside" note="Kept, and can be retried">
              <span className={failed ? "bad" : ""}>{formatCount(failed)}</span>
            </Stat>
            <Stat label="Last activity" note={<Time at={lastAt} pattern="EEEE, MMM d" />}>
              {lastAt ? <Time at={lastAt} pattern="HH:mm:ss" /> : UNKNOWN}
            </Stat>
          </div>
        )}
      </Loaded>
      {retry.error && <Notice tone="bad">{retry.error.message}</Notice>}
      <Card flush title="Refused and set aside">
        <Loaded query={problems}>
          {({ results }) => (
            <Table
              label="Refused and set aside"
              columns={columns}
              rows={results}
              rowKey={({ id, kind, reason }) => id ?? kind + reason}
              empty={
                <Empty icon={CircleCheck} title="Everything sent was taken in">
                  A request with a wrong key belongs to no project, so only its sender hears of it.
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
      <Connect />
    </Page>
  );
}
