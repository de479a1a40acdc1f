import { Pause, Pencil, Play, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useAction, useList } from "@/api/queries";
import { useCan } from "@/lib/session";
import { Badge, Button, Card, ConfirmButton, Empty, ListTable } from "@/ui";
import { RuleDialog } from "./RuleDialog";
import { RULE_KINDS, type Rule } from "./ruleKinds";

function State({ rule }: { rule: Rule }) {
  if (!rule.enabled) return <Badge>paused</Badge>;
  if (rule.clear_since) return <Badge tone="warn">recovering</Badge>;
  return rule.firing_since ? <Badge tone="bad">firing</Badge> : <Badge tone="good">watching</Badge>;
}

function Actions({ rule, onEdit }: { rule: Rule; onEdit: () => void }) {
  const change = useAction<{ enabled: boolean }>("PATCH", `rules/${rule.id}`);
  return (
    <div className="row end">
      <Button
        variant="ghost"
        small
        icon={rule.enabled ? Pause : Play}
        label={`${rule.enabled ? "Pause" : "Resume"} ${rule.name}`}
        onClick={() => change.mutate({ enabled: !rule.enabled })}
      />
      <Button variant="ghost" small icon={Pencil} label={`Edit ${rule.name}`} onClick={onEdit} />
      <ConfirmButton verb="Delete" icon={Trash2} path={`rules/${rule.id}`} subject={rule.name}>
        Its past alerts stay in the history.
      </ConfirmButton>
    </div>
  );
}

const condition = (rule: Rule) =>
  [RULE_KINDS[rule.kind].describe(rule), rule.agent, rule.node, rule.model].filter(Boolean).join(" · ");

export function Rules() {
  const rules = useList<Rule>("rules", {}, { live: ["alerts"], pollMs: 10_000 });
  const { manage } = useCan();
  const [editing, setEditing] = useState<{ rule?: Rule }>();
  const add = manage && (
    <Button small icon={Plus} onClick={() => setEditing({})}>
      New rule
    </Button>
  );
  return (
    <Card title="Rules" actions={add} flush>
      <ListTable
        list={rules}
        label="Rules"
        empty={
          <Empty title="No rules">
            Hear of errors, slow or costly runs, new findings, an interrupt left waiting, or silence.
          </Empty>
        }
        columns={[
          { header: "Name", cell: ({ name }) => name },
          { header: "State", cell: (rule) => <State rule={rule} /> },
          { header: "When", cell: condition, wideOnly: true },
          { header: "Last check", cell: ({ reading }) => <span className="muted">{reading}</span>, wideOnly: true },
          { header: "", cell: (rule) => manage && <Actions rule={rule} onEdit={() => setEditing({ rule })} /> },
        ]}
      />
      {editing && <RuleDialog rule={editing.rule} onClose={() => setEditing(undefined)} />}
    </Card>
  );
}
