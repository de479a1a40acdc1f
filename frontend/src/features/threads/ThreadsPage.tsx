import { MessagesSquare, X } from "lucide-react";
import { useList } from "@/api/queries";
import type { Thread } from "@/api/types";
import { AGENT_AND_USER, Preview } from "@/features/traces/columns";
import { formatCount } from "@/lib/format";
import { useRange } from "@/lib/range";
import { useParam } from "@/lib/url";
import {
  Button,
  Card,
  Cost,
  Elapsed,
  Empty,
  ListTable,
  Page,
  RangePicker,
  Segmented,
  Status,
  Time,
  Tokens,
  type Column,
} from "@/ui";
import { threadPage } from "./address";

const STATUSES: Record<string, string> = {
  "": "All",
  waiting: "Waiting for a person",
  running: "Running",
  failed: "Failed",
};

const COLUMNS: Column<Thread>[] = [
  {
    header: "Status",
    width: 110,
    cell: ({ status, waiting_since }) => (
      <>
        <Status status={status} />
        {waiting_since && (
          <div className="muted small">
            <Elapsed since={waiting_since} />
          </div>
        )}
      </>
    ),
  },
  {
    header: "Latest turn",
    width: "50%",
    cell: (thread) => <Preview trace={thread.last_run} to={threadPage(thread.id)} />,
  },
  { ...AGENT_AND_USER, width: "14%", cell: (thread) => AGENT_AND_USER.cell(thread.last_run) },
  { header: "Last activity", sort: "last_at", wideOnly: true, cell: (thread) => <Time at={thread.last_at} /> },
  { header: "Turns", sort: "runs", numeric: true, wideOnly: true, cell: (thread) => formatCount(thread.runs) },
  {
    header: "Tokens",
    sort: "tokens",
    numeric: true,
    wideOnly: true,
    cell: (thread) => <Tokens count={thread.tokens} />,
  },
  {
    header: "Cost",
    sort: "cost_usd",
    numeric: true,
    cell: (thread) => <Cost usd={thread.cost_usd} unpriced={thread.unpriced_calls} noUsage={thread.tokens === null} />,
  },
];

export function ThreadsPage() {
  const [status, setStatus] = useParam("status");
  const [user, setUser] = useParam("user_id");
  const [sort, setSort] = useParam("sort", "-last_at");
  const list = useList<Thread>(
    "threads",
    { ...useRange().params, status, user_id: user, sort },
    { live: ["traces"], everyMs: 3000, keepPrevious: true },
  );

  const empty = (
    <Empty icon={MessagesSquare} title={status === "waiting" ? "Nothing is waiting for a person" : "No threads here"}>
      Runs that share a <code>thread_id</code> form a thread. It waits when its newest run ended in an{" "}
      <code>interrupt()</code>.
    </Empty>
  );
  return (
    <Page title="Threads" actions={<RangePicker />}>
      <div className="row wrap">
        <Segmented label="Status" value={status} options={STATUSES} onChange={setStatus} />
        {user && (
          <Button small icon={X} title="Remove this filter" onClick={() => setUser(undefined)}>
            user: {user}
          </Button>
        )}
      </div>
      <Card flush>
        <ListTable
          list={list}
          label="Threads"
          columns={COLUMNS}
          sorting={{ by: sort, onChange: setSort }}
          empty={empty}
        />
      </Card>
    </Page>
  );
}
