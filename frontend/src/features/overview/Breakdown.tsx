import { useState } from "react";
import type { Schema } from "@/api/client";
import { tokensOf } from "@/api/types";
import { term } from "@/features/traces/filter";
import { formatCompact, formatPercent } from "@/lib/format";
import { useParam } from "@/lib/url";
import { Card, Cost, Duration, Empty, Loaded, Meter, ProjectLink, Segmented, Table, Tokens, type Column } from "@/ui";
import { useStats, type Period } from "./period";

type Group = Schema<"Group">;

const GROUPINGS = { agent: "Agent", node: "Node", model: "Model", tool: "Tool", user: "User" };
const COUNTED = { agent: "Runs", node: "Visits", model: "Calls", tool: "Calls", user: "Runs" };
const ROWS_AT_ONCE = 8;

type Grouping = keyof typeof GROUPINGS;

function columnsFor(by: Grouping, groups: Group[], period: Period): Column<Group>[] {
  const weight = (group: Group) => (by === "tool" ? group.count : Number(group.cost_usd));
  const heaviest = Math.max(...groups.map(weight));
  const columns: (Column<Group> | false)[] = [
    {
      header: GROUPINGS[by],
      width: "40%",
      cell: ({ group }) => (
        <ProjectLink
          className="row-link truncate"
          to="traces"
          search={period.traces(group && term(by, group), { sort: "-cost_usd" })}
        >
          {group || "(none)"}
        </ProjectLink>
      ),
    },
    { header: COUNTED[by], numeric: true, cell: (group) => formatCompact(group.count) },
    {
      header: "Errors",
      numeric: true,
      cell: ({ errors, count }) => <span className={errors ? "bad" : "muted"}>{formatPercent(errors / count)}</span>,
    },
    by === "model" && {
      header: "First token",
      numeric: true,
      cell: (group) => <Duration ms={group.first_token_p50_ms} />,
    },
    by !== "user" && { header: "p50", numeric: true, wideOnly: true, cell: (group) => <Duration ms={group.p50_ms} /> },
    by !== "user" && {
      header: "p95",
      numeric: true,
      wideOnly: by !== "tool",
      cell: (group) => <Duration ms={group.p95_ms} />,
    },
    by !== "tool" && {
      header: "Tokens",
      numeric: true,
      wideOnly: true,
      cell: (group) => <Tokens count={tokensOf(group)} />,
    },
    by !== "tool" && {
      header: "Cost",
      numeric: true,
      cell: (group) => <Cost usd={group.cost_usd} unpriced={group.unpriced_calls} />,
    },
    { header: "Share", width: 80, wideOnly: true, cell: (group) => <Meter share={weight(group) / heaviest} /> },
  ];
  return columns.filter((column) => !!column);
}

export function Breakdown({ period }: { period: Period }) {
  const [by, setBy] = useParam<Grouping>("by", "agent");
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  const query = useStats(period, { group_by: by, series: false, ...(by === "user" && { agent: undefined }) });
  return (
    <Card
      flush
      title="Breakdown"
      hint={by === "user" && period.agent && "Users are summed over all agents"}
      actions={<Segmented label="Break down by" value={by} options={GROUPINGS} onChange={setBy} />}
    >
      <Loaded query={query}>
        {({ groups }) => (
          <Table
            label="Breakdown"
            columns={columnsFor(by, groups, period)}
            rows={groups.slice(0, shown)}
            rowKey={({ group }) => group}
            empty={<Empty title={`No ${by}s in this range`} />}
            list={{
              hasNextPage: groups.length > shown,
              isFetchingNextPage: false,
              fetchNextPage: () => setShown(shown * 4),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}
