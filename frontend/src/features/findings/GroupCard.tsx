import { BellOff, Check, ChevronDown, ChevronRight, RotateCcw } from "lucide-react";
import { useState } from "react";
import { useAction, useList } from "@/api/queries";
import { plural } from "@/lib/format";
import { useRange } from "@/lib/range";
import { useCan } from "@/lib/session";
import { Badge, Button, Cost, ListTable, Notice, Status, Time } from "@/ui";
import type { Column } from "@/ui/Table";
import { CostSince, FindingLink } from "./parts";
import { KindBadge, KINDS, LIVE, type Finding, type Group } from "./kinds";

const COLUMNS: Column<Finding>[] = [
  { header: "Began", width: 140, cell: (finding) => <Time at={finding.began_at} /> },
  { header: "What happened", cell: (finding) => <FindingLink finding={finding} /> },
  { header: "Run", wideOnly: true, cell: (finding) => <Status status={finding.trace_status} /> },
  { header: "Cost since", numeric: true, wideOnly: true, cell: (finding) => <Cost usd={finding.cost_usd} /> },
];

function Occurrences({ group }: { group: Group }) {
  const list = useList<Finding>("findings", { group: group.id, limit: 20, ...useRange().params }, LIVE);
  return (
    <>
      <Notice>{KINDS[group.kind].advice}</Notice>
      <ListTable list={list} label="Occurrences" columns={COLUMNS} />
    </>
  );
}

function Actions({ group }: { group: Group }) {
  const change = useAction<{ state: Group["state"] }>("PATCH", `findings/groups/${group.id}`);
  const to = (state: Group["state"]) => ({
    small: true,
    disabled: change.isPending,
    onClick: () => change.mutate({ state }),
  });
  return (
    <div className="row">
      {change.error && <Notice tone="bad">{change.error.message}</Notice>}
      {group.state === "open" ? (
        <>
          <Button icon={Check} title="Hide it until it happens again" {...to("resolved")}>
            Resolve
          </Button>
          <Button icon={BellOff} title="Hide it and send no alerts, even if it happens again" {...to("muted")}>
            Mute
          </Button>
        </>
      ) : (
        <Button icon={RotateCcw} {...to("open")}>
          {group.state === "muted" ? "Unmute" : "Reopen"}
        </Button>
      )}
    </div>
  );
}

export function GroupCard({ group }: { group: Group }) {
  const [open, setOpen] = useState(false);
  const can = useCan();
  return (
    <li className="card finding">
      <div className="row wrap">
        <KindBadge kind={group.kind} />
        <h2>
          {group.agent} {group.node && <span className="muted">› {group.node}</span>}
        </h2>
        {group.latest.trace_status === "running" && <Status status="running" />}
        {group.came_back && <Badge title="It was resolved, and has happened again">Came back</Badge>}
      </div>
      <FindingLink finding={group.latest} />
      <div className="row wrap muted small">
        <Button
          small
          variant="ghost"
          icon={open ? ChevronDown : ChevronRight}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        >
          {plural(group.count, "time")}
        </Button>
        <span>
          First seen <Time at={group.first_seen} />
        </span>
        <span>
          Last seen <Time at={group.last_seen} />
        </span>
        <CostSince usd={group.cost_usd} />
        <span className="grow" />
        {can.write && <Actions group={group} />}
      </div>
      {open && <Occurrences group={group} />}
    </li>
  );
}
