import { useSyncExternalStore } from "react";

type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();
const current = () => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) as Theme;

function apply() {
  document.documentElement.style.colorScheme = current();
  for (const listener of listeners) listener();
}

system.addEventListener("change", apply);
apply();

export function toggleTheme() {
  localStorage.setItem("theme", current() === "dark" ? "light" : "dark");
  apply();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useTheme = () => useSyncExternalStore(subscribe, current);
