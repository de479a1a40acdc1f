import { CircleCheck } from "lucide-react";
import type { Paged } from "@/api/client";
import { useApi } from "@/api/queries";
import { plural } from "@/lib/format";
import { Card, Empty, Loaded, ProjectLink, Status } from "@/ui";
import { KindBadge, LIVE, type Group } from "./kinds";
import { FindingLink } from "./parts";

export function OpenFindings() {
  const groups = useApi<Paged<Group>>("findings/groups", { state: "open", limit: 3 }, LIVE);
  return (
    <Card title="Open findings" actions={<ProjectLink to="findings">All findings</ProjectLink>} flush>
      <Loaded query={groups}>
        {({ results }) =>
          results.length ? (
            <ul className="findings brief">
              {results.map((group) => (
                <li key={group.id} className="finding">
                  <FindingLink finding={group.latest} />
                  <div className="row muted small">
                    <KindBadge kind={group.kind} />
                    {group.latest.trace_status === "running" && <Status status="running" />}
                    <span className="truncate">{group.agent}</span>
                    <span>{plural(group.count, "time")}</span>
                  </div>
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={CircleCheck} title="Nothing needs attention" />
          )
        }
      </Loaded>
    </Card>
  );
}
