import { useMemo, useState } from "react";
import type { Paged } from "@/api/client";
import { useApi, useList } from "@/api/queries";
import type { Trace } from "@/api/types";
import type { Params } from "@/lib/url";

const PAGE = 100;
const LIVE = { live: ["traces"], everyMs: 700 };

/**
 * The list for `params`. While `held`, no row comes, goes or moves: rows are updated in place and newcomers counted.
 * `view` names what the reader asked for; when that changes the list starts afresh, held or not.
 */
export function useSteadyTraces(params: Params, view: string, held: boolean) {
  const head = useApi<Paged<Trace>>("traces", { ...params, limit: PAGE }, LIVE);
  const [shown, setShown] = useState({ view, page: head.data, more: false });
  const [dropped, setDropped] = useState<string[]>([]);
  const catchUp = () => setShown({ view, page: head.data, more: false });
  const follows = !held || !shown.page?.results.length;
  if (view !== shown.view || (follows && head.data && head.data !== shown.page)) catchUp();

  const next = shown.page?.next;
  const cursor = next ? Object.fromEntries(new URL(next, location.href).searchParams) : {};
  const rest = useList<Trace>("traces", cursor, { enabled: shown.more && !!next, fixed: true });

  const fetched = useMemo(() => [...(shown.page?.results ?? []), ...rest.rows], [shown.page, rest.rows]);
  const running = fetched.filter(({ status }) => status === "running").slice(0, PAGE);
  const ids = running.map(({ id }) => id).join(",");
  const updates = useApi<Paged<Trace>>("traces", { ids, limit: PAGE }, { ...LIVE, enabled: held && !!ids });

  const { rows, newcomers } = useMemo(() => {
    const byId = new Map(fetched.map((trace) => [trace.id, trace]));
    for (const trace of [...(head.data?.results ?? []), ...(updates.data?.results ?? [])]) {
      if (trace.version > (byId.get(trace.id)?.version ?? Infinity)) byId.set(trace.id, trace);
    }
    return {
      rows: [...byId.values()].filter(({ id }) => !dropped.includes(id)),
      newcomers: head.data?.results.filter(({ id }) => !byId.has(id)).length ?? 0,
    };
  }, [fetched, head.data, updates.data, dropped]);

  function loadMore() {
    if (!shown.more) setShown({ ...shown, more: true });
    else if (rest.hasNextPage && !rest.isFetching && !rest.error) void rest.fetchNextPage();
  }

  return {
    query: { data: shown.page, error: head.error, refetch: head.refetch },
    rows,
    newcomers: newcomers === PAGE ? `${PAGE}+` : newcomers,
    catchUp,
    loadMore,
    /** Takes a row away even while the list is held. */
    drop: (id: string) => setDropped([...dropped, id]),
  };
}
