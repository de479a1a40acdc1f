import { useParams } from "@tanstack/react-router";
import { useGo } from "@/lib/project";
import { Loaded, Page, ProjectLink } from "@/ui";
import { titleOf } from "@/features/traces/columns";
import { useTrace } from "./queries";
import { TraceActions } from "./TraceActions";
import { TraceView } from "./TraceView";

export function TracePage() {
  const { id } = useParams({ strict: false }) as { id: string };
  const query = useTrace(id);
  const go = useGo();
  return (
    <Page
      fill
      title={query.data ? titleOf(query.data) : "Trace"}
      parent={<ProjectLink to="traces">Traces</ProjectLink>}
      actions={query.data && <TraceActions trace={query.data} onErased={() => go("traces")} />}
    >
      <Loaded query={query}>{(trace) => <TraceView key={id} trace={trace} />}</Loaded>
    </Page>
  );
}
