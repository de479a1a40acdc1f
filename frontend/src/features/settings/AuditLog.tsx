import { useState } from "react";
import type { Schema } from "@/api/client";
import { useList } from "@/api/queries";
import { Card, Empty, ListTable, Time, type Column } from "@/ui";
import { useOrganisation } from "./SettingsPage";

type Entry = Schema<"AuditRow">;

const describe = (details: Entry["details"]) =>
  Object.entries(details)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(" · ");

const COLUMNS: Column<Entry>[] = [
  { header: "When", cell: (entry) => <Time at={entry.at} /> },
  { header: "Who", cell: (entry) => entry.actor },
  { header: "Action", cell: (entry) => <span className="mono">{entry.action}</span> },
  { header: "Project", wideOnly: true, cell: (entry) => entry.project },
  {
    header: "What",
    cell: (entry) => (
      <div className="audit-text">
        {entry.target} <span className="muted">{describe(entry.details)}</span>
      </div>
    ),
  },
];

export function AuditLog() {
  const { api, name } = useOrganisation();
  const [q, setQ] = useState("");
  const entries = useList<Entry>(`${api}/audit`, { q: q.trim() }, { keepPrevious: true });
  const search = (
    <input
      type="search"
      aria-label="Search the audit log"
      placeholder="Search"
      value={q}
      onChange={({ target }) => setQ(target.value)}
    />
  );
  return (
    <Card title="Audit log" hint={`of ${name}`} actions={search} flush>
      <ListTable list={entries} label="Audit log" columns={COLUMNS} empty={<Empty title="Nothing matches" />} />
    </Card>
  );
}
