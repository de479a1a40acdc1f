import type { Paged } from "@/api/client";
import { useApi } from "@/api/queries";
import { WhyThisCost } from "./CostBreakdown";
import { CostSince, FindingRow } from "./FindingRow";
import { LIVE, type Finding } from "./kinds";

export function TraceFindings({ traceId }: { traceId: string }) {
  const findings = useApi<Paged<Finding>>("findings", { trace_id: traceId }, LIVE).data?.results;
  if (!findings?.length) return null;
  return (
    <ul className="findings of-trace" aria-label="Findings">
      {findings.map((finding) => (
        <FindingRow key={finding.id} finding={finding}>
          <CostSince usd={finding.cost_usd} />
          {finding.kind === "cost_outlier" && <WhyThisCost traceId={traceId} />}
        </FindingRow>
      ))}
    </ul>
  );
}
