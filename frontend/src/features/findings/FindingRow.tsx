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

/** `children` are further facts, shown beside the cost. */
export function FindingRow({ finding, children }: { finding: Finding; children?: ReactNode }) {
  return (
    <li className="finding">
      <FindingLink finding={finding} />
      <div className="row wrap muted small">
        <KindBadge kind={finding.kind} />
        {finding.trace_status === "running" && <Status status="running" />}
        {children}
        <span>
          <Cost usd={finding.cost_usd} /> since it began
        </span>
      </div>
    </li>
  );
}
