import { CircleCheck } from "lucide-react";
import { useList } from "@/api/queries";
import { useRange } from "@/lib/range";
import { useParam } from "@/lib/url";
import { Button, Empty, Loaded, Page, RangePicker, Segmented } from "@/ui";
import { GroupCard } from "./GroupCard";
import { KINDS, LIVE, type Group } from "./kinds";

const STATES = { open: "Open", muted: "Muted", resolved: "Resolved" };

export function FindingsPage() {
  const [state, setState] = useParam<Group["state"]>("state", "open");
  const [kind, setKind] = useParam("kind");
  const [agent] = useParam("agent");
  const list = useList<Group>("findings/groups", { state, kind, agent, ...useRange().params }, LIVE);
  const actions = (
    <>
      <Segmented label="State" value={state} options={STATES} onChange={setState} />
      <select aria-label="Kind" value={kind} onChange={(event) => setKind(event.target.value)}>
        <option value="">All kinds</option>
        {Object.entries(KINDS).map(([value, { label }]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <RangePicker />
    </>
  );
  return (
    <Page title="Findings" actions={actions}>
      <Loaded query={list}>
        {() =>
          list.rows.length ? (
            <ul className="findings stack" aria-label="Findings">
              {list.rows.map((group) => (
                <GroupCard key={group.id} group={group} />
              ))}
            </ul>
          ) : (
            <Empty icon={CircleCheck} title={`No ${state} findings`}>
              Every run is checked as it goes for loops, growing prompts, stuck nodes, outliers, failing tools and lost
              history. There is nothing to set up.
            </Empty>
          )
        }
      </Loaded>
      {list.hasNextPage && (
        <Button variant="ghost" busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
          Show more
        </Button>
      )}
    </Page>
  );
}
