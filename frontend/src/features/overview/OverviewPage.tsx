import "./overview.css";
import { useState } from "react";
import { useApi } from "@/api/queries";
import type { Stats } from "@/api/types";
import { BudgetBurn } from "@/features/budgets/BudgetBurn";
import { OpenFindings } from "@/features/findings/OpenFindings";
import { useParam } from "@/lib/url";
import { Loaded, Page, RangePicker } from "@/ui";
import { Breakdown } from "./Breakdown";
import { Charts } from "./Charts";
import { Headlines } from "./Headlines";
import { MostExpensive, RunningNow, Waiting } from "./lists";
import { fittingPreset, SLOWLY, usePeriod, useStats, type Extent } from "./period";

export function OverviewPage() {
  const extent = useApi<Extent>("extent", {}, SLOWLY);
  return <Loaded query={extent}>{(loaded) => <Overview extent={loaded} />}</Loaded>;
}

function Overview({ extent }: { extent: Extent }) {
  const [openedAt] = useState(Date.now);
  const fallback = fittingPreset(extent, openedAt);
  const period = usePeriod(extent, fallback);
  const stats = useStats(period, { interval: period.interval });

  return (
    <Page
      title="Overview"
      actions={
        <>
          <AgentPicker />
          <RangePicker fallback={fallback} />
        </>
      }
    >
      <div className="overview-top">
        <Loaded query={stats}>{({ totals }) => <Headlines totals={totals} period={period} />}</Loaded>
      </div>
      <div className="overview">
        <div className="stack">
          {(stats.data || !stats.error) && <Charts stats={stats.data} period={period} />}
          <Breakdown period={period} />
          <MostExpensive period={period} />
        </div>
        <div className="stack overview-now">
          <RunningNow agent={period.agent} />
          <OpenFindings />
          <BudgetBurn />
          <Waiting />
        </div>
      </div>
    </Page>
  );
}

function AgentPicker() {
  const [agent, setAgent] = useParam("agent");
  const { data } = useApi<Stats>("stats", { group_by: "agent", series: false, percentiles: false });
  const known = data?.groups.map(({ group }) => group) ?? [];
  if (known.length < 2 && !agent) return null;
  return (
    <select
      className="agent-picker"
      aria-label="Agent"
      value={agent}
      onChange={(event) => setAgent(event.target.value)}
    >
      <option value="">All agents</option>
      {[...new Set([...known.toSorted(), agent])].filter(Boolean).map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
