import {
  Bell,
  Cable,
  ChartSpline,
  LayoutDashboard,
  ListTree,
  MessagesSquare,
  ScanSearch,
  Settings,
  Tag,
  Users,
  Wallet,
  Workflow,
} from "lucide-react";
import type { Me } from "@/lib/session";

/** The navigation. `key`, typed after "g", goes there. */
export const SECTIONS = {
  Observe: [
    { to: "", label: "Overview", icon: LayoutDashboard, key: "o" },
    { to: "traces", label: "Traces", icon: ListTree, key: "t" },
    { to: "threads", label: "Threads", icon: MessagesSquare, key: "h" },
    { to: "users", label: "Users", icon: Users, key: "u" },
  ],
  Understand: [
    { to: "graph", label: "Graph", icon: Workflow, key: "r" },
    { to: "findings", label: "Findings", icon: ScanSearch, key: "f" },
    { to: "forecast", label: "Forecast", icon: ChartSpline, key: "c" },
  ],
  Control: [
    { to: "budgets", label: "Budgets", icon: Wallet, key: "b" },
    { to: "alerts", label: "Alerts", icon: Bell, key: "a" },
  ],
  Configure: [
    { to: "prices", label: "Prices", icon: Tag, key: "p" },
    { to: "ingest", label: "Ingest", icon: Cable, key: "i" },
    { to: "settings", label: "Settings", icon: Settings, key: "s" },
  ],
};

export const PLACES = Object.values(SECTIONS).flat();

export const projectsOf = (me: Me) =>
  me.organisations.flatMap((org) =>
    org.projects.map((project) => ({ org: org.name, name: project.name, home: `/p/${org.slug}/${project.slug}` })),
  );
