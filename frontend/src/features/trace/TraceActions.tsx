import { Download } from "lucide-react";
import type { Trace } from "@/api/types";
import { StopButton } from "@/features/budgets/StopButton";
import { EraseButton } from "@/features/settings/Erase";
import { useProject } from "@/lib/project";
import { useCan } from "@/lib/session";
import { Button, CopyButton, Menu, MenuItem } from "@/ui";

export function TraceActions({ trace, onErased }: { trace: Trace; onErased: () => void }) {
  const { manage } = useCan();
  const exported = `${useProject().api}/traces/${trace.id}/export`;
  return (
    <>
      <span className="row wide-only trace-id">
        <code className="muted">…{trace.id.slice(-8)}</code>
        <CopyButton text={trace.id} label="Copy the trace id" />
      </span>
      {manage && trace.status !== "running" && (
        <span className="wide-only">
          <EraseButton traceId={trace.id} onDone={onErased} />
        </span>
      )}
      <StopButton trace={trace} />
      <Menu trigger={<Button icon={Download} label="Export this trace" />}>
        <MenuItem download href={`${exported}?format=json`}>
          JSON
        </MenuItem>
        <MenuItem download href={`${exported}?format=html`}>
          HTML report
        </MenuItem>
      </Menu>
    </>
  );
}
