import { Fragment } from "react";
import { displayName, linkName } from "@/features/graph/drawing";
import { Button, Card, SelectField } from "@/ui";
import { CommitField, NumberField, PercentField } from "./inputs";
import { POPULAR_MODELS, type Forecast, type WhatIf } from "./question";

type Props = { forecast?: Forecast; whatIf: Partial<WhatIf>; onChange: (whatIf: Partial<WhatIf>) => void };

/** Each field shows the agent's present value as its placeholder. */
export function WhatIfs({ forecast, whatIf, onChange }: Props) {
  const { edges = [], caps = [], node_models = {} } = whatIf;
  const routes = Object.entries(forecast?.routes.nodes ?? {});
  const branches = routes.filter(([, route]) => Object.keys(route.next).length > 1);
  const loops = routes.filter(([name, route]) => route.max_visits || forecast?.looping.includes(name));
  const set = (changes: Partial<WhatIf>) => onChange({ ...whatIf, ...changes });

  function setEdge(source: string, target: string, probability?: number) {
    const others = edges.filter((edge) => edge.source !== source || edge.target !== target);
    set({ edges: probability === undefined ? others : [...others, { source, target, probability }] });
  }

  function setCap(node: string, max_visits?: number, next?: string | null) {
    const others = caps.filter((cap) => cap.node !== node);
    set({ caps: max_visits === undefined ? others : [...others, { node, max_visits, then: next ?? null }] });
  }

  function setModel(node: string, model: string) {
    set({
      node_models: Object.fromEntries(Object.entries({ ...node_models, [node]: model }).filter(([, name]) => name)),
    });
  }

  const reset = Object.keys(whatIf).length > 0 && (
    <Button small variant="ghost" onClick={() => onChange({})}>
      Reset
    </Button>
  );
  return (
    <Card title="What if" actions={reset}>
      <div className="what-ifs">
        {branches.length > 0 && <h3>Probability, %</h3>}
        {branches.flatMap(([source, route]) =>
          Object.entries(route.next).map(([target, now]) => (
            <PercentField
              key={linkName({ source, target })}
              label={linkName({ source, target })}
              placeholder={`${+(now * 100).toFixed(1)}`}
              value={edges.find((edge) => edge.source === source && edge.target === target)?.probability}
              onCommit={(probability) => setEdge(source, target, probability)}
            />
          )),
        )}
        <h3>Caps</h3>
        {loops.map(([name, route]) => {
          const cap = caps.find(({ node }) => node === name);
          return (
            <Fragment key={name}>
              <NumberField
                label={`Visits to ${name}`}
                placeholder={`${route.max_visits ?? "none"}`}
                value={cap?.max_visits}
                onCommit={(visits) => setCap(name, visits, cap?.then)}
              />
              {cap && (
                <SelectField
                  label="and then go to"
                  value={cap.then ?? route.then}
                  onChange={({ target }) => setCap(name, cap.max_visits!, target.value)}
                >
                  {["__end__", ...routes.map(([node]) => node)].map((node) => (
                    <option key={node} value={node}>
                      {displayName(node)}
                    </option>
                  ))}
                </SelectField>
              )}
            </Fragment>
          );
        })}
        <NumberField
          label="Steps in a run"
          placeholder={`${forecast?.routes.max_steps ?? "none"}`}
          value={whatIf.max_steps}
          onCommit={(max_steps) => set({ max_steps })}
        />
        <h3>Models</h3>
        <PercentField
          label="Cache hit rate, %"
          placeholder="as now"
          value={whatIf.cache_hit_rate}
          onCommit={(cache_hit_rate) => set({ cache_hit_rate })}
        />
        {Object.entries(forecast?.node_models ?? {}).map(([node, model]) => (
          <CommitField
            key={node}
            label={`Model of ${node}`}
            list="popular-models"
            placeholder={model ?? "any"}
            value={Object.hasOwn(node_models, node) ? node_models[node] : ""}
            onCommit={(name) => setModel(node, name)}
          />
        ))}
      </div>
      <datalist id="popular-models">
        {POPULAR_MODELS.map((model) => (
          <option key={model}>{model}</option>
        ))}
      </datalist>
    </Card>
  );
}
