import "./traces.css";
import { ArrowUp, SearchX } from "lucide-react";
import { lazy, Suspense, useRef, useState } from "react";
import { ApiError } from "@/api/client";
import { useKeys } from "@/lib/keys";
import { useRange } from "@/lib/range";
import { useParam, useUrl } from "@/lib/url";
import { Button, Empty, Loaded, Page, RangePicker, Segmented } from "@/ui";
import { ExportMenu } from "./ExportMenu";
import { valueOf, withTerm } from "./filter";
import { FilterBox } from "./FilterBox";
import { TraceTable } from "./TraceTable";
import { useSteadyTraces } from "./useSteadyTraces";

const TraceDrawer = lazy(() => import("@/features/trace/TraceDrawer"));

const STATUSES: Record<string, string> = { "": "All", running: "Running", error: "Errors", interrupted: "Interrupted" };
// The API's own parameters work in the address too, for links from elsewhere.
const PASSED_ON = ["filter", "status", "agent", "thread_id", "user_id", "model", "tag", "q", "ids"];

export function TracesPage() {
  const [search, change] = useUrl();
  const [filter, setFilter] = useParam("filter");
  const [sort, setSort] = useParam("sort", "-started_at");
  const range = useRange();
  const scroller = useRef<HTMLDivElement>(null);
  const [pointing, setPointing] = useState(false);
  const [scrolled, setScrolled] = useState(false);

  const given = Object.fromEntries(PASSED_ON.map((name) => [name, search[name]]));
  const params = { ...given, ...range.params };
  const view = JSON.stringify([given, sort, search.range, search.from, search.to, range.zone]);
  const { query, rows, newcomers, catchUp, loadMore, drop } = useSteadyTraces(
    { ...params, sort },
    view,
    pointing || scrolled || !!search.trace,
  );

  const at = rows.findIndex(({ id }) => id === search.trace);
  const open = (trace?: string) => change({ trace, span: undefined, find: undefined, view: trace && search.view });
  const [previous, next] = [rows[at - 1], rows[at + 1]].map((row) => row && (() => open(row.id)));
  useKeys({ j: () => next?.(), k: () => previous?.() });

  function closeErased() {
    drop(search.trace!);
    open();
  }

  function showNewest() {
    catchUp();
    scroller.current!.scrollTo({ top: 0 });
  }

  const clear = () =>
    change({
      ...Object.fromEntries(PASSED_ON.map((name) => [name, undefined])),
      range: undefined,
      from: undefined,
      to: undefined,
    });
  const nothing = (title: string, reason: string) => (
    <Empty icon={SearchX} title={title} action={<Button onClick={clear}>Show all traces</Button>}>
      {reason}
    </Empty>
  );

  return (
    <Page
      title="Traces"
      fill
      actions={
        <>
          <RangePicker />
          <ExportMenu params={{ ...params, sort }} />
        </>
      }
    >
      <div className="toolbar">
        <FilterBox value={filter} onApply={setFilter} />
        {PASSED_ON.slice(1).map(
          (name) =>
            search[name] && (
              <Button key={name} small title="Remove this filter" onClick={() => change({ [name]: undefined })}>
                {name}: {search[name].slice(0, 32)} ×
              </Button>
            ),
        )}
        <Segmented
          label="Status"
          options={STATUSES}
          value={valueOf(filter, "status")}
          onChange={(status) => setFilter(withTerm(filter, "status", status))}
        />
      </div>
      <div className="trace-list">
        {newcomers !== 0 && (
          <Button className="newcomers" variant="primary" small icon={ArrowUp} onClick={showNewest}>
            {newcomers} new
          </Button>
        )}
        <div
          ref={scroller}
          className="table-scroll"
          onScroll={(event) => setScrolled(event.currentTarget.scrollTop > 0)}
          onPointerMove={(event) => setPointing(!!(event.target as Element).closest("tbody"))}
          onPointerLeave={() => setPointing(false)}
        >
          {query.error instanceof ApiError && query.error.status === 400 ? (
            nothing("This filter can't be read", query.error.message)
          ) : (
            <Loaded query={query}>
              {() =>
                rows.length ? (
                  <TraceTable
                    rows={rows}
                    sorting={{ by: sort, onChange: setSort }}
                    scroller={scroller}
                    onNearEnd={loadMore}
                  />
                ) : (
                  nothing(
                    "No trace matches",
                    "Widen the range or change the filter. A search finds whole words. New matches appear here as they arrive.",
                  )
                )
              }
            </Loaded>
          )}
        </div>
      </div>
      <Suspense>
        {search.trace && (
          <TraceDrawer
            id={search.trace}
            onPrevious={previous}
            onNext={next}
            onClose={() => open()}
            onErased={closeErased}
          />
        )}
      </Suspense>
    </Page>
  );
}
