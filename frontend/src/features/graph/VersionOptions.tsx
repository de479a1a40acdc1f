import type { Schema } from "@/api/client";
import { formatTime, plural } from "@/lib/format";
import { useZone } from "@/lib/range";

export function VersionOptions({ agent, prefix = "" }: { agent: Schema<"GraphAgent">; prefix?: string }) {
  const zone = useZone();
  return agent.versions.map(({ version, first_seen, runs }, index) => (
    <option key={version} value={prefix + version}>
      Version {agent.versions.length - index} · {formatTime(first_seen, zone, "MMM d")} · {plural(runs, "run")}
    </option>
  ));
}
