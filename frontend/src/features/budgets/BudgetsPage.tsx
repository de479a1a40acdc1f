import { Pencil, Plus, Wallet, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { MailOff } from "@/features/alerts/MailOff";
import { useCan } from "@/lib/session";
import { Badge, Button, Card, ConfirmButton, Cost, Empty, Loaded, Page, ProjectLink, Table, type Column } from "@/ui";
import { BudgetDialog } from "./BudgetDialog";
import { BurnChart } from "./BurnChart";
import { RunLimits } from "./RunLimits";
import { coverage, LIVE, Progress, useBudgets, type Budget } from "./status";

const USER_COLUMNS: Column<Schema<"UserSpend">>[] = [
  {
    header: "Top users",
    cell: ({ user_id }) => (
      <ProjectLink className="row-link" to="traces" search={{ filter: `user:${JSON.stringify(user_id)}` }}>
        {user_id}
      </ProjectLink>
    ),
  },
  { header: "State", cell: ({ used_up }) => used_up && <Badge tone="bad">used up</Badge> },
  { header: "Spent", numeric: true, cell: (user) => <Cost usd={user.spent_usd} unpriced={user.unpriced_calls} /> },
];

function BudgetCard({ budget, onEdit }: { budget: Budget; onEdit: () => void }) {
  const burn = useApi<Schema<"Burn">>(`budgets/${budget.id}/burn`, {}, { ...LIVE, everyMs: 5000 });
  const { manage } = useCan();
  const actions = (
    <div className="row">
      {budget.enforce && <Badge title="Only agents that use the Wakeline SDK can be refused">enforced</Badge>}
      {manage && <Button variant="ghost" small icon={Pencil} label={`Edit ${budget.name}`} onClick={onEdit} />}
      {manage && (
        <ConfirmButton verb="Delete" icon={Trash2} path={`budgets/${budget.id}`} subject={budget.name}>
          It stops alerting and enforcing. Its past alerts stay in the history.
        </ConfirmButton>
      )}
    </div>
  );
  return (
    <Card title={budget.name} hint={coverage(budget)} actions={actions}>
      <div className="stack">
        <Progress budget={budget} />
        <Loaded query={burn}>
          {(data) => (
            <>
              <BurnChart budget={budget} burn={data} />
              {data.users.length > 0 && (
                <Table
                  label={`Users of ${budget.name}`}
                  columns={USER_COLUMNS}
                  rows={data.users}
                  rowKey={(user) => user.user_id}
                />
              )}
            </>
          )}
        </Loaded>
      </div>
    </Card>
  );
}

export function BudgetsPage() {
  const budgets = useBudgets();
  const [editing, setEditing] = useState<{ budget?: Budget }>();
  const add = useCan().manage && (
    <Button variant="primary" icon={Plus} onClick={() => setEditing({})}>
      New budget
    </Button>
  );
  return (
    <Page title="Budgets" actions={add}>
      <MailOff />
      <Loaded query={budgets}>
        {() => (
          <div className="columns budgets">
            {budgets.rows.map((budget) => (
              <BudgetCard key={budget.id} budget={budget} onEdit={() => setEditing({ budget })} />
            ))}
            {!budgets.rows.length && (
              <Card>
                <Empty icon={Wallet} title="No budgets">
                  A budget warns as spend nears its limit, and can refuse model calls once it is used up.
                </Empty>
              </Card>
            )}
          </div>
        )}
      </Loaded>
      <RunLimits />
      {editing && <BudgetDialog budget={editing.budget} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
