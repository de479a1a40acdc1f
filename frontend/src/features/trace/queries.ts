import { useApi } from "@/api/queries";
import type { Span, SpanDetail, Trace, TraceDetail } from "@/api/types";

// Each refresh brings every span, so a huge run is refreshed less often.
const refreshMs = (trace: unknown) => 200 + ((trace as Trace | undefined)?.span_count ?? 0) / 2;

export const useTrace = (id: string, enabled = true) =>
  useApi<TraceDetail>(
    `traces/${encodeURIComponent(id)}`,
    {},
    { live: [`trace:${id}`, "scores"], everyMs: refreshMs, enabled },
  );

/** A span's content arrives with its start and its end, and is fetched again only when one of those has. */
export const useSpan = (traceId: string, span: Span | undefined) =>
  useApi<SpanDetail>(
    `traces/${traceId}/spans/${span?.id}`,
    {},
    { enabled: !!span, version: `${span?.status} ${span?.input_bytes}` },
  );
