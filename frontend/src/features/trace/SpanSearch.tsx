import { useEffect, useMemo, useState } from "react";
import type { Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import type { TraceDetail } from "@/api/types";
import { formatCount } from "@/lib/format";
import { useUrl } from "@/lib/url";

const TYPING_PAUSE_MS = 250;

/** The ids of the spans that hold the words in the address, if it has any. */
export function useSpanSearch(trace: TraceDetail): Set<string> | undefined {
  const [{ find }] = useUrl();
  const options = { enabled: !!find, keepPrevious: true, live: [`trace:${trace.id}`], everyMs: 3000 };
  const { data } = useApi<Schema<"Hits">>(`traces/${trace.id}/search`, { q: find }, options);
  return useMemo(() => (find && data ? new Set(data.spans) : undefined), [find, data]);
}

export function SpanSearch({ matches, onNext }: { matches?: number; onNext: () => void }) {
  const [{ find = "" }, change] = useUrl();
  const [draft, setDraft] = useState<string>();
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => change({ find: draft.trim() }, { replace: true }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, change]);
  const [seen, setSeen] = useState(find);
  if (find !== seen) {
    setSeen(find);
    if (find !== draft?.trim()) setDraft(undefined);
  }

  return (
    <>
      <input
        className="grow"
        type="search"
        aria-label="Search this trace"
        placeholder="Search this trace"
        value={draft ?? find}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && onNext()}
      />
      {matches !== undefined && <output className="muted">{formatCount(matches)} found</output>}
    </>
  );
}
