import "./graph.css";
import { GitCompareArrows, Workflow } from "lucide-react";
import { useState } from "react";
import type { Schema } from "@/api/client";
import { useRange } from "@/lib/range";
import { useUrl } from "@/lib/url";
import { Button, Empty, Loaded, Page, RangePicker } from "@/ui";
import { useAgents } from "./agents";
import { Comparison } from "./Comparison";
import { MermaidButton } from "./MermaidButton";
import { Summed } from "./Summed";
import { VersionOptions } from "./VersionOptions";

export function GraphPage() {
  const agents = useAgents();
  const [{ agent: name, version, compare }, change] = useUrl();
  const drawable = agents.data?.results.filter((agent) => agent.has_graph) ?? [];
  // Live traffic may reorder the agents, which must not change the subject.
  const [busiest, setBusiest] = useState<string>();
  if (busiest === undefined && drawable.length) setBusiest(drawable[0].name);
  const agent = drawable.find((known) => known.name === (name ?? busiest));
  const params = { agent: agent?.name, version, ...useRange().params };

  const actions = drawable.length > 0 && (
    <>
      <select
        aria-label="Agent"
        value={agent?.name ?? ""}
        onChange={({ target }) =>
          change({ agent: target.value, version: undefined, compare: undefined, pick: undefined })
        }
      >
        {!agent && <option value="">Choose an agent</option>}
        {drawable.map((known) => (
          <option key={known.name} value={known.name}>
            {known.name}
          </option>
        ))}
      </select>
      {!!agent?.versions.length && (
        <select
          aria-label="Version"
          value={version ?? ""}
          onChange={({ target }) => change({ version: target.value || undefined })}
        >
          <option value="">All versions</option>
          <VersionOptions agent={agent} />
        </select>
      )}
      <RangePicker />
      {agent && (
        <>
          <Button
            icon={GitCompareArrows}
            variant={compare ? "primary" : "plain"}
            aria-pressed={!!compare}
            onClick={() => change(compare ? { compare: undefined } : firstComparison(agent, version, params.from))}
          >
            Compare
          </Button>
          <MermaidButton path="graph/mermaid" params={params} />
        </>
      )}
    </>
  );

  return (
    <Page title="Graph" actions={actions}>
      <Loaded query={agents}>
        {() => {
          if (!agent)
            return (
              <Empty icon={Workflow} title={name ? `${name} has no graph` : "No graph yet"}>
                A graph appears once a LangGraph agent has run, or has been passed to <code>wakeline.watch</code>.
              </Empty>
            );
          return compare ? <Comparison agent={agent} params={params} /> : <Summed key={agent.name} params={params} />;
        }}
      </Loaded>
    </Page>
  );
}

/** A version against the one before it where there is one, else a period against the one before. */
function firstComparison({ versions }: Schema<"GraphAgent">, version?: string, from?: string) {
  const place = Math.max(
    0,
    versions.findIndex((known) => known.version === version),
  );
  if (versions[place + 1])
    return { version: versions[place].version, compare: `version:${versions[place + 1].version}` };
  return { compare: "previous", ...(from ? {} : { range: "24h" }) };
}
