import { Card, Empty, Loaded, ProjectLink } from "@/ui";
import { coverage, Progress, shareSpent, useBudgets } from "./status";

const SHOWN = 4;

/** The budgets that are closest to their limits, for the overview. */
export function BudgetBurn() {
  const budgets = useBudgets();
  const fullest = budgets.rows.toSorted((one, other) => shareSpent(other) - shareSpent(one)).slice(0, SHOWN);
  return (
    <Card title="Budgets" actions={fullest.length > 0 && <ProjectLink to="budgets">See all</ProjectLink>}>
      <Loaded query={budgets}>
        {() => (
          <div className="stack">
            {fullest.map((budget) => (
              <div key={budget.id}>
                <div className="truncate">
                  <ProjectLink to="budgets">{budget.name}</ProjectLink>{" "}
                  <span className="muted small">{coverage(budget)}</span>
                </div>
                <Progress budget={budget} />
              </div>
            ))}
            {!fullest.length && (
              <Empty title="No budgets" action={<ProjectLink to="budgets">Set a budget</ProjectLink>} />
            )}
          </div>
        )}
      </Loaded>
    </Card>
  );
}
