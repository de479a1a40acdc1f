import { Cost, ProjectLink } from "@/ui";
import type { Finding } from "./kinds";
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
    <span className="muted small">
      <Cost usd={usd} /> spent since it began
    </span>
  );
}
