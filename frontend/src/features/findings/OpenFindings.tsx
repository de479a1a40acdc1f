import { CircleCheck } from "lucide-react";
import type { Paged } from "@/api/client";
import { useApi } from "@/api/queries";
import { plural } from "@/lib/format";
import { Card, Empty, Loaded, ProjectLink } from "@/ui";
import { FindingRow } from "./FindingRow";
import { LIVE, type Group } from "./kinds";

export function OpenFindings() {
  const groups = useApi<Paged<Group>>("findings/groups", { state: "open", limit: 3 }, LIVE);
  return (
    <Card title="Open findings" actions={<ProjectLink to="findings">All findings</ProjectLink>} flush>
      <Loaded query={groups}>
        {({ results }) =>
          results.length ? (
            <ul className="findings brief">
              {results.map((group) => (
                <FindingRow key={group.id} finding={group.latest}>
                  <span className="truncate">{group.agent}</span>
                  <span>{plural(group.count, "time")}</span>
                </FindingRow>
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
