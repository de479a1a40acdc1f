import { Users } from "lucide-react";
import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { tokensOf } from "@/api/types";
import { EraseButton } from "@/features/settings/Erase";
import { term } from "@/features/traces/filter";
import { formatCount } from "@/lib/format";
import { useRange } from "@/lib/range";
import { useCan } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Card, Cost, Empty, ListTable, Meter, Page, ProjectLink, RangePicker, Time, Tokens, type Column } from "@/ui";

type User = Schema<"EndUser">;

const columns = (highestCost: number, mayErase: boolean): Column<User>[] => [
  {
    header: "User",
    width: "36%",
    cell: ({ id }) => (
      <ProjectLink className="row-link truncate" to="traces" search={{ filter: term("user", id) }}>
        {id}
      </ProjectLink>
    ),
  },
  { header: "Last activity", wideOnly: true, cell: (user) => <Time at={user.last_at} /> },
  { header: "Turns", sort: "traces", numeric: true, cell: (user) => formatCount(user.traces) },
  {
    header: "Errors",
    sort: "errors",
    numeric: true,
    wideOnly: true,
    cell: ({ errors }) => <span className={errors ? "bad" : "muted"}>{formatCount(errors)}</span>,
  },
  {
    header: "Tokens",
    sort: "tokens",
    numeric: true,
    wideOnly: true,
    cell: (user) => <Tokens count={tokensOf(user)} />,
  },
  {
    header: "Cost a turn",
    numeric: true,
    wideOnly: true,
    cell: ({ cost_usd, traces }) => <Cost usd={cost_usd === null || !traces ? null : Number(cost_usd) / traces} />,
  },
  {
    header: "Cost",
    sort: "cost_usd",
    numeric: true,
    cell: (user) => <Cost usd={user.cost_usd} unpriced={user.unpriced_calls} />,
  },
  {
    header: "Share",
    width: "12%",
    wideOnly: true,
    cell: (user) => <Meter share={Number(user.cost_usd) / highestCost} />,
  },
  {
    header: "",
    wideOnly: true,
    numeric: true,
    cell: ({ id }) => (
      <div className="row end">
        <ProjectLink to="threads" search={{ user_id: id }}>
          Threads
        </ProjectLink>
        {mayErase && <EraseButton userId={id} />}
      </div>
    ),
  },
];

export function UsersPage() {
  const { manage } = useCan();
  const [sort, setSort] = useParam("sort", "-cost_usd");
  const list = useList<User>(
    "users",
    { ...useRange().params, sort },
    { live: ["traces"], everyMs: 5000, keepPrevious: true },
  );
  const empty = (
    <Empty icon={Users} title="No users in this range">
      Give each run a <code>user_id</code>, in its metadata or with <code>wakeline.context(user_id=…)</code>, to see who
      spends what.
    </Empty>
  );
  return (
    <Page title="Users" actions={<RangePicker />}>
      <Card flush>
        <ListTable
          list={list}
          label="Users"
          columns={columns(Math.max(...list.rows.map((user) => Number(user.cost_usd))), manage)}
          sorting={{ by: sort, onChange: setSort }}
          empty={empty}
        />
      </Card>
    </Page>
  );
}
