import "./forecast.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { request } from "@/api/client";
import { useApiUrl } from "@/api/queries";
import { useAgents } from "@/features/graph/agents";
import { useRange } from "@/lib/range";
import { useUrl } from "@/lib/url";
import { Card, Loaded, Loading, Notice, Page, RangePicker, SelectField } from "@/ui";
import { DescriptionEditor } from "./DescriptionEditor";
import { NumberField } from "./inputs";
import { EXAMPLE, readSettings, type Forecast, type Settings } from "./question";
import { Results } from "./Results";
import { WhatIfs } from "./WhatIfs";

const SAVED = "forecast-description";
const DESCRIBED_RUNS_PER_MONTH = 10_000;
const RUNS = [10_000, 100_000, 1_000_000];

export function ForecastPage() {
  const agents = useAgents();
  return (
    <Loaded query={agents}>
      {({ results }) => <Forecaster agents={results.filter((agent) => agent.runs).map((agent) => agent.name)} />}
    </Loaded>
  );
}

function Forecaster({ agents }: { agents: string[] }) {
  const [search, change] = useUrl();
  const [description, setDescription] = useState(() => localStorage.getItem(SAVED) ?? EXAMPLE);
  // Live traffic may reorder the agents, which must not change the subject.
  const [busiest] = useState(agents[0]);
  const agent = search.described ? undefined : (search.agent ?? busiest);
  const range = useRange().params;
  const settings = readSettings(search.settings);
  const set = (changes: Partial<Settings>) => change({ settings: JSON.stringify({ ...settings, ...changes }) });
  const subject = agent ? { agent, ...range } : { graph: description };
  const runs_per_month = settings.runs_per_month ?? (agent ? undefined : DESCRIBED_RUNS_PER_MONTH);
  const body = { ...subject, ...settings, runs_per_month, with_own_models: true, budget_usd: search.budget };

  const url = useApiUrl()("forecast");
  const forecast = useQuery({
    queryKey: [url, body],
    queryFn: ({ signal }) => request<Forecast>(url, { method: "POST", body, signal }),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
  // The what-if fields are built from a reply, and must stay when one of them is refused.
  const [lastGood, setLastGood] = useState<Forecast>();
  if (forecast.data && forecast.data !== lastGood) setLastGood(forecast.data);

  function chooseSource(name: string) {
    setLastGood(undefined);
    const cleared = JSON.stringify({ ...settings, what_if: {} });
    change({ agent: name || undefined, described: name ? undefined : "yes", settings: cleared });
  }

  function describe(text: string) {
    localStorage.setItem(SAVED, text);
    setDescription(text);
  }

  return (
    <Page title="Forecast" actions={agent && <RangePicker />}>
      <div className="forecast">
        <div className="stack">
          <Card>
            <div className="stack">
              <SelectField label="Graph" value={agent ?? ""} onChange={({ target }) => chooseSource(target.value)}>
                {[...new Set([agent ?? [], agents].flat())].map((name) => (
                  <option key={name} value={name}>
                    Learnt from {name}
                  </option>
                ))}
                <option value="">Described in YAML or JSON</option>
              </SelectField>
              {!agent && <DescriptionEditor saved={description} onSave={describe} />}
              <div className="row">
                <NumberField
                  label="Runs a month"
                  placeholder={`${lastGood?.runs_per_month ?? ""}`}
                  hint={agent && !runs_per_month && "At its recent rate"}
                  value={settings.runs_per_month}
                  onCommit={(runs) => set({ runs_per_month: runs })}
                />
                <NumberField
                  label="Monthly budget, $"
                  min={0}
                  step="any"
                  value={search.budget}
                  onCommit={(budget) => change({ budget: budget?.toString() })}
                />
              </div>
              <SelectField
                label="Runs to simulate"
                value={settings.runs}
                onChange={({ target }) => set({ runs: +target.value })}
              >
                {RUNS.map((runs) => (
                  <option key={runs} value={runs}>
                    {runs.toLocaleString("en-US")}
                  </option>
                ))}
              </SelectField>
            </div>
          </Card>
          <WhatIfs forecast={lastGood} whatIf={settings.what_if} onChange={(what_if) => set({ what_if })} />
        </div>
        <div className="stack" aria-busy={forecast.isFetching}>
          {forecast.error && <Notice tone="bad">{forecast.error.message}</Notice>}
          {forecast.isPending && <Loading />}
          <Results forecast={forecast.data} settings={settings} onChange={set} />
        </div>
      </div>
    </Page>
  );
}
