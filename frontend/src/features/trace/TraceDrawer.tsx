import { ChevronDown, ChevronUp, Maximize2, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { useKeys } from "@/lib/keys";
import { useUrl } from "@/lib/url";
import { Button, Loaded, ProjectLink } from "@/ui";
import { titleOf } from "@/features/traces/columns";
import { useTrace } from "./queries";
import { TraceActions } from "./TraceActions";
import { TraceView } from "./TraceView";

type Props = { id: string; onPrevious?: () => void; onNext?: () => void; onClose: () => void; onErased: () => void };

export default function TraceDrawer({ id, onPrevious, onNext, onClose, onErased }: Props) {
  const query = useTrace(id);
  const [{ span, view, find }] = useUrl();
  const drawer = useRef<HTMLElement>(null);
  useKeys({ Escape: onClose });
  useEffect(() => {
    const opener = document.activeElement as HTMLElement;
    drawer.current!.focus();
    return () => opener.focus({ preventScroll: true });
  }, []);

  return (
    <section ref={drawer} className="drawer" aria-label="Trace" tabIndex={-1}>
      <header className="row">
        <Button variant="ghost" icon={X} label="Close" onClick={onClose} />
        <h2 className="grow truncate">{query.data && titleOf(query.data)}</h2>
        {query.data && <TraceActions trace={query.data} onErased={onErased} />}
        <Button icon={ChevronUp} label="Previous trace" disabled={!onPrevious} onClick={onPrevious} />
        <Button icon={ChevronDown} label="Next trace" disabled={!onNext} onClick={onNext} />
        <ProjectLink
          className="button square"
          to={`traces/${id}`}
          search={{ span, view, find }}
          aria-label="Open as a page"
          title="Open as a page"
        >
          <Maximize2 />
        </ProjectLink>
      </header>
      <Loaded query={query}>{(trace) => <TraceView key={id} trace={trace} />}</Loaded>
    </section>
  );
}
