import { Square } from "lucide-react";
import type { Schema } from "@/api/client";
import { useAction, useApi } from "@/api/queries";
import { useCan } from "@/lib/session";
import { Button } from "@/ui";

/** Nothing once the run has ended. */
export function StopButton({ trace }: { trace: { id: string; status: string; stoppable: boolean } }) {
  const running = trace.status === "running";
  const path = `traces/${trace.id}/stop`;
  const order = useApi<Schema<"Stop">>(path, {}, { live: ["alerts"], enabled: running && trace.stoppable }).data;
  const stop = useAction("POST", path);
  const { write } = useCan();
  if (!running) return null;
  if (!trace.stoppable)
    return <span className="muted small">Can't be stopped here: not traced by the Wakeline SDK</span>;
  if (order?.ordered_by)
    return <output className="warn small">Stopping before its next step, as {order.ordered_by} asked</output>;
  if (!write) return null;
  return (
    <>
      {stop.error && <output className="bad small">{stop.error.message}</output>}
      <Button variant="danger" icon={Square} busy={stop.isPending} onClick={() => stop.mutate()}>
        Stop
      </Button>
    </>
  );
}
