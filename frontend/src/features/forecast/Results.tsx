import { useState } from "react";
import type { Schema } from "@/api/client";
import { Histogram } from "@/charts/Histogram";
import { Canvas } from "@/features/graph/Canvas";
import { formatCompact, formatCost, formatCount, formatPercent, plural } from "@/lib/format";
import { Card, Facts, Meter, Notice, Stat } from "@/ui";
import { forecastDrawing } from "./forecastDrawing";
import { Models, Saving } from "./Models";
import type { Forecast, Settings } from "./question";

// With fewer real runs, the mean is easily a fifth off and p99 is a single run.
const FEW_RUNS = 100;

type Props = { forecast?: Forecast; settings: Settings; onChange: (changes: Partial<Settings>) => void };

export function Results({ forecast, settings, onChange }: Props) {
  const [chosen, setChosen] = useState<string>();
  const priced = Object.keys(forecast?.cost_usd ?? {});
  const model = priced.find((name) => name === chosen) ?? priced.at(0);
  const models = <Models {...{ forecast, settings, onChange }} shown={model} onShow={setChosen} />;
  if (!forecast) return settings.models.length > 0 && models;

  const { learnt_from, unpriced_calls } = forecast;
  const source = learnt_from ? `, learnt from ${plural(learnt_from, "real run")}` : "";
  return (
    <>
      {!!learnt_from && learnt_from < FEW_RUNS && (
        <Notice>This rests on only {plural(learnt_from, "real run")}, so rare and costly ones may be missing.</Notice>
      )}
      {unpriced_calls > 0 && (
        <Notice tone="warn">
          {plural(unpriced_calls, "model call")} in these runs had no price or no usage, so costs may be too low.
        </Notice>
      )}
      {model && <Headline forecast={forecast} model={model} />}
      {models}
      <div className="forecast-graph">
        <Card flush title="Simulated graph" hint={plural(forecast.runs, "run") + source}>
          <Canvas drawing={forecastDrawing(forecast)} />
        </Card>
        <div className="stack">
          <Shares title="How runs end" values={forecast.endings} format={formatPercent} />
          <Shares title="Visits per run" values={forecast.visits} format={(visits) => visits.toFixed(2)} />
        </div>
      </div>
      <div className="columns">
        {model && <Spread title="Cost of a run" hint={model} of={forecast.cost_usd[model]} format={formatCost} />}
        <Spread title="Steps in a run" of={forecast.steps} format={formatCount} />
        <Spread title="Input tokens" of={forecast.input_tokens} format={wholeTokens} />
        <Spread title="Output tokens" of={forecast.output_tokens} format={wholeTokens} />
      </div>
    </>
  );
}

const wholeTokens = (tokens: number) => formatCompact(Math.round(tokens));

function Headline({ forecast, model }: { forecast: Forecast; model: string }) {
  const [cost, bill] = [forecast.cost_usd[model], forecast.monthly[model]];
  return (
    <div className="stats">
      <Stat label="Mean cost of a run" note={`on ${model}`}>
        {formatCost(cost.mean)}
      </Stat>
      <Stat
        label={bill ? `${plural(forecast.runs_per_month!, "run")} a month` : "A month"}
        note={bill ? `likely ${formatCost(bill.p5)} to ${formatCost(bill.p95)}` : "give the runs a month"}
      >
        {formatCost(bill?.mean)}
      </Stat>
      <Stat label="Chance of breaking the budget" note={bill?.over_budget == null && "no budget given"}>
        <span className={(bill?.over_budget ?? 0) > 0.05 ? "bad" : undefined}>{formatPercent(bill?.over_budget)}</span>
      </Stat>
      <Stat label="Monthly saving" note="against the agent as it is">
        <Saving usd={bill?.saving_usd} />
      </Stat>
    </div>
  );
}

type Format = (value: number) => string;

function Shares({ title, values, format }: { title: string; values: Record<string, number>; format: Format }) {
  const rows = Object.entries(values).sort(([, a], [, b]) => b - a);
  return (
    <Card title={title}>
      <dl className="forecast-shares" aria-label={title}>
        {rows.map(([name, value]) => (
          <div key={name}>
            <dt className="truncate" title={name}>
              {name}
            </dt>
            <dd>
              <Meter share={value / rows[0][1]} />
            </dd>
            <dd className="figure">{format(value)}</dd>
          </div>
        ))}
      </dl>
    </Card>
  );
}

type SpreadProps = { title: string; hint?: string; of: Schema<"Spread"> | Schema<"CostSpread">; format: Format };

function Spread({ title, hint, of, format }: SpreadProps) {
  const figures = { mean: +of.mean, p50: +of.p50, p95: +of.p95, p99: +of.p99 };
  return (
    <Card title={title} hint={hint}>
      <div className="stack">
        <Facts items={Object.entries(figures).map(([name, value]) => [name, format(value)])} />
        <Histogram label={title} {...of.histogram} format={format} marks={{ p50: figures.p50, p95: figures.p95 }} />
      </div>
    </Card>
  );
}
