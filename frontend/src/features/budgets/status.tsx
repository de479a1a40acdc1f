import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { formatCost, formatCount, formatTime, plural } from "@/lib/format";
import { useZone } from "@/lib/range";
import { Cost, Meter } from "@/ui";
import "./budgets.css";

export type Budget = Schema<"BudgetStatus">;

export const LIVE = { live: ["traces", "alerts"], everyMs: 2000, pollMs: 60_000 };

export const useBudgets = () => useList<Budget>("budgets", { limit: 500 }, LIVE);

export const shareSpent = (budget: Budget) => Number(budget.spent_usd) / Number(budget.limit_usd);

export function coverage({ scope, agent, model, per_user, limit_usd, period, timezone }: Budget) {
  const allowance = `${formatCost(limit_usd)} a ${period}${per_user ? " for each user" : ""}`;
  return [allowance, scope === "organisation" && "whole organisation", agent, model, timezone]
    .filter(Boolean)
    .join(" · ");
}

function outlook(budget: Budget, zone: string) {
  const at = (time: string) => formatTime(time, zone, "MMM d, HH:mm");
  if (budget.per_user)
    return `${formatCount(budget.users_used_up)} of ${plural(budget.users ?? 0, "user")} at the limit`;
  if (budget.used_up)
    return `Used up${budget.enforce ? ": model calls are refused" : ""} until ${at(budget.period_end)}`;
  if (budget.runs_out_at) return `At this rate, runs out ${at(budget.runs_out_at)}`;
  return `On course for ${formatCost(budget.projected_usd)} by ${at(budget.period_end)}`;
}

/** The spend against the limit, and where it is heading. */
export function Progress({ budget }: { budget: Budget }) {
  const tone = budget.used_up ? "bad" : budget.runs_out_at ? "warn" : "accent";
  const zone = useZone();
  return (
    <div className="budget-progress">
      <div>
        {budget.per_user && "Top user: "}
        <strong>
          <Cost usd={budget.spent_usd} />
        </strong>{" "}
        of {formatCost(budget.limit_usd)}
        {budget.unpriced_calls > 0 && (
          <span className="warn">, plus {plural(budget.unpriced_calls, "unpriced call")}</span>
        )}
      </div>
      <Meter share={shareSpent(budget)} tone={tone} />
      <div className={`small ${tone === "accent" ? "muted" : tone}`}>{outlook(budget, zone)}</div>
    </div>
  );
}
