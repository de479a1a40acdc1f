import { Download } from "lucide-react";
import type { Trace } from "@/api/types";
import { StopButton } from "@/features/budgets/StopButton";
import { useProject } from "@/lib/project";
import { Button, CopyButton, Menu, MenuItem } from "@/ui";

export function TraceActions({ trace }: { trace: Trace }) {
  const exported = `${useProject().api}/traces/${trace.id}/export`;
  return (
    <>
      <span className="row wide-only trace-id">
        <code className="muted">…{trace.id.slice(-8)}</code>
        <CopyButton text={trace.id} label="Copy the trace id" />
      </span>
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
