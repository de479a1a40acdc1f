import "./threads.css";
import { useParams } from "@tanstack/react-router";
import { useApi, useList } from "@/api/queries";
import type { Thread, Trace } from "@/api/types";
import { term } from "@/features/traces/filter";
import { formatCount } from "@/lib/format";
import { Button, Card, Cost, Facts, Loaded, Page, ProjectLink, Status, Time, Tokens } from "@/ui";
import { threadPage } from "./address";
import { Turn } from "./Turn";

const LIVE = { live: ["traces"] };

export function ThreadPage() {
  const { _splat: id } = useParams({ strict: false }) as { _splat: string };
  const thread = useApi<Thread>(threadPage(id), {}, LIVE);
  // Newest first, so that a long thread opens at its end.
  const list = useList<Trace>("traces", { thread_id: id, limit: 30 }, LIVE);
  const turns = list.rows.toReversed();

  const asTraces = (
    <ProjectLink className="button" to="traces" search={{ filter: term("thread", id), range: undefined }}>
      Show as traces
    </ProjectLink>
  );
  return (
    <Page title={id} parent={<ProjectLink to="threads">Threads</ProjectLink>} actions={asTraces}>
      <Loaded query={thread}>
        {({ last_run: { agent, user_id }, ...sums }) => (
          <div className="stack thread">
            <Card>
              <Facts
                items={[
                  ["Status", <Status key="status" status={sums.status} />],
                  ["Agent", agent],
                  [
                    "User",
                    user_id && (
                      <ProjectLink to="threads" search={{ user_id }}>
                        {user_id}
                      </ProjectLink>
                    ),
                  ],
                  ["Turns", formatCount(sums.runs)],
                  ["Tokens", <Tokens key="tokens" count={sums.tokens} />],
                  ["Cost", <Cost key="cost" usd={sums.cost_usd} unpriced={sums.unpriced_calls} />],
                  ["Last activity", <Time key="last" at={sums.last_at} />],
                ]}
              />
            </Card>
            {list.hasNextPage && (
              <Button busy={list.isFetchingNextPage} onClick={() => list.fetchNextPage()}>
                Show earlier turns
              </Button>
            )}
            <Loaded query={list}>
              {() =>
                turns.map((run, index) => (
                  <Turn key={run.id} run={run} before={turns[index - 1]} after={turns[index + 1]} />
                ))
              }
            </Loaded>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
