import type { ReactNode } from "react";
import { Cost, ProjectLink, Status } from "@/ui";
import { KindBadge, type Finding } from "./kinds";
import "./findings.css";

export function FindingLink({ finding }: { finding: Finding }) {
  return (
    <ProjectLink className="finding-message" to={`traces/${finding.trace_id}`} search={{ span: finding.span_id }}>
      {finding.message}
    </ProjectLink>
  );
}

export function CostSince({ usd }: { usd: string | null }) {
  if (usd == null) return null;
  return (
    <span>
      <Cost usd={usd} /> spent since it began
    </span>
  );
}

/** `children` are further facts, shown beside its kind. */
export function FindingRow({ finding, children }: { finding: Finding; children?: ReactNode }) {
  return (
    <li className="finding">
      <FindingLink finding={finding} />
      <div className="row wrap muted small">
        <KindBadge kind={finding.kind} />
        {finding.trace_status === "running" && <Status status="running" />}
        {children}
      </div>
    </li>
  );
}
