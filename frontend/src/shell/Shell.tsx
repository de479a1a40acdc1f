import "./shell.css";
import { Outlet, useLocation } from "@tanstack/react-router";
import { Menu as MenuIcon, Search } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, useState } from "react";
import { useFeed } from "@/api/feed";
import { useKeys } from "@/lib/keys";
import { useGo, useProject } from "@/lib/project";
import type { Me } from "@/lib/session";
import { Button, NotFound } from "@/ui";
import { ProjectMenu, UserMenu } from "./menus";
import { Navigation } from "./Navigation";
import { PLACES, projectsOf } from "./places";
import { RequireLogin } from "./RequireLogin";

const Palette = lazy(() => import("./Palette"));

export function Shell() {
  const { home } = useProject();
  const mayOpen = (me: Me) => projectsOf(me).some((project) => project.home === home);
  return <RequireLogin>{(me) => (mayOpen(me) ? <Frame key={home} me={me} /> : <NotFound />)}</RequireLogin>;
}

function Frame({ me }: { me: Me }) {
  const { org, project, home } = useProject();
  const feed = useFeed(org, project);
  const go = useGo();
  const pathname = useLocation({ select: (location) => location.pathname });
  const main = useRef<HTMLElement>(null);
  const [searching, setSearching] = useState(false);
  const [navigating, setNavigating] = useState(false);

  useEffect(() => localStorage.setItem("project", home), [home]);
  useEffect(() => void main.current!.scrollTo(0, 0), [pathname]);
  useKeys({
    "mod+k": () => setSearching(!searching),
    ...Object.fromEntries(PLACES.map((place) => [`g ${place.key}`, () => go(place.to)])),
  });

  return (
    <div className="shell">
      <a className="skip-link" href="#main">
        Skip to the content
      </a>
      <aside className="sidebar" data-open={navigating}>
        <div className="row">
          <ProjectMenu me={me} />
          <Button
            className="narrow-only"
            variant="ghost"
            icon={MenuIcon}
            label="Menu"
            aria-expanded={navigating}
            onClick={() => setNavigating(!navigating)}
          />
        </div>
        <div className="sidebar-body">
          <button className="sidebar-search" onClick={() => setSearching(true)}>
            <Search />
            <span className="grow">Search</span>
            <kbd>Ctrl K</kbd>
          </button>
          <Navigation feed={feed} onLeave={() => setNavigating(false)} />
          <UserMenu me={me} />
        </div>
      </aside>
      <main ref={main} id="main" tabIndex={-1}>
        {feed === "down" && <output className="feed-down">Live updates are paused. Reconnecting…</output>}
        <Outlet />
      </main>
      <Suspense>{searching && <Palette me={me} onClose={() => setSearching(false)} />}</Suspense>
    </div>
  );
}
