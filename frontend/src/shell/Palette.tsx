import { useRouter } from "@tanstack/react-router";
import { Command } from "cmdk";
import {
  CircleAlert,
  CircleDollarSign,
  Folder,
  Hand,
  ListTree,
  Play,
  Search,
  SunMoon,
  type LucideIcon,
} from "lucide-react";
import { useState } from "react";
import { useGo } from "@/lib/project";
import type { Me } from "@/lib/session";
import { toggleTheme } from "@/lib/theme";
import { Dialog } from "@/ui";
import { PLACES, projectsOf } from "./places";

type Entry = { label: string; icon: LucideIcon; run: () => void; keys?: string };

export default function Palette({ me, onClose }: { me: Me; onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const go = useGo();
  const { history } = useRouter();
  const text = typed.trim();
  const traceId = text.replaceAll("-", "").toLowerCase();

  const commands: Entry[] = [
    ...PLACES.map(({ label, icon, to, key }) => ({ label, icon, run: () => go(to), keys: `g ${key}` })),
    { label: "Running now", icon: Play, run: () => go("traces", { filter: "status:running" }) },
    { label: "Failed runs", icon: CircleAlert, run: () => go("traces", { filter: "status:error" }) },
    { label: "Most expensive runs", icon: CircleDollarSign, run: () => go("traces", { sort: "-cost_usd" }) },
    { label: "Waiting for a person", icon: Hand, run: () => go("threads", { status: "waiting" }) },
    { label: "Switch theme", icon: SunMoon, run: toggleTheme },
    ...projectsOf(me).map(({ org, name, home }) => ({
      label: `${org} / ${name}`,
      icon: Folder,
      run: () => history.push(home),
    })),
  ];
  const entries = commands.filter(({ label }) => label.toLowerCase().includes(text.toLowerCase()));
  if (/^[0-9a-f]{32}$/.test(traceId))
    entries.push({ label: "Open this trace", icon: ListTree, run: () => go(`traces/${traceId}`) });
  if (text)
    entries.push({ label: `Search traces for “${text}”`, icon: Search, run: () => go("traces", { filter: text }) });

  function choose(entry: Entry) {
    onClose();
    entry.run();
  }

  return (
    <Dialog title="Search and commands" onClose={onClose}>
      <Command className="palette" label="Search and commands" shouldFilter={false} vimBindings={false} loop>
        <Command.Input value={typed} onValueChange={setTyped} placeholder="A page, a trace id, or words to find" />
        <Command.List>
          {entries.map((entry, index) => (
            <Command.Item
              key={`${index} ${entry.label}`}
              value={`${index} ${entry.label}`}
              className="menu-item"
              onSelect={() => choose(entry)}
            >
              <entry.icon />
              <span className="grow truncate">{entry.label}</span>
              {entry.keys && <kbd>{entry.keys}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
        <p className="muted small">
          <kbd>/</kbd> filter <kbd>j</kbd> <kbd>k</kbd> next and previous trace <kbd>↑</kbd> <kbd>↓</kbd> spans{" "}
          <kbd>Esc</kbd> close
        </p>
      </Command>
    </Dialog>
  );
}
