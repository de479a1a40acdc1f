import type { Paged } from "@/api/client";
import { useApi } from "@/api/queries";
import { CostSince, FindingLink } from "./parts";
import { KindBadge, LIVE, type Finding } from "./kinds";

export function TraceFindings({ traceId }: { traceId: string }) {
  const findings = useApi<Paged<Finding>>("findings", { trace_id: traceId }, LIVE).data?.results;
  if (!findings?.length) return null;
  return (
    <ul className="findings of-trace" aria-label="Findings">
      {findings.map((finding) => (
        <li key={finding.id}>
          <KindBadge kind={finding.kind} />
          <FindingLink finding={finding} />
          <CostSince usd={finding.cost_usd} />
        </li>
      ))}
    </ul>
  );
}
