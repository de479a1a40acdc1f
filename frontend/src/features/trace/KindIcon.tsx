import { Binary, Bot, Box, Braces, Database, Sparkles, Wrench, type LucideIcon } from "lucide-react";

const ICONS: Record<string, LucideIcon> = {
  agent: Bot,
  node: Box,
  model: Sparkles,
  tool: Wrench,
  retriever: Database,
  embedding: Binary,
};

export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS[kind] ?? Braces;
  return <Icon className="kind-icon" data-kind={kind} role="img" aria-hidden={false} aria-label={kind} />;
}
