import { useEffect, useEffectEvent } from "react";

// Long enough to find the second key, short enough that a stray "g" is forgotten.
const CHORD_MS = 1200;
const pressed = new WeakMap<KeyboardEvent, string>();
let leaderAt = -Infinity;

function nameOf(event: KeyboardEvent): string {
  if (event.ctrlKey || event.metaKey) return `mod+${event.key}`;
  const busy = (event.target as Element).closest("input, textarea, select, [role=dialog], [role=menu]");
  const scrolls = /^(Arrow|Home|End)/.test(event.key) && (event.target as Element).closest("[data-scrolls]");
  if (busy || scrolls || event.altKey) return "";
  const name = event.timeStamp - leaderAt < CHORD_MS ? `g ${event.key}` : event.key;
  leaderAt = name === "g" ? event.timeStamp : -Infinity;
  return name;
}

addEventListener("keydown", (event) => pressed.set(event, nameOf(event)), { capture: true });

/** Shortcuts by name: "j", "Escape", "mod+k", "g t". Plain keys rest while a field, dialog or menu has the focus. */
export function useKeys(actions: Record<string, () => void>) {
  const act = useEffectEvent((event: KeyboardEvent) => {
    const action = actions[pressed.get(event)!];
    if (!action || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => act(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}
