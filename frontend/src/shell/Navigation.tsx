import type { FeedState } from "@/api/feed";
import { useZone } from "@/lib/range";
import { ProjectLink } from "@/ui";
import { SECTIONS } from "./places";

const FEED = {
  connecting: { text: "Connecting", tone: "neutral" },
  live: { text: "Live", tone: "good" },
  down: { text: "Offline", tone: "bad" },
};

export function Navigation({ feed, onLeave }: { feed: FeedState; onLeave: () => void }) {
  const zone = useZone();
  return (
    <>
      <nav aria-label="Project">
        {Object.entries(SECTIONS).map(([section, places]) => (
          <div key={section}>
            <div className="menu-label">{section}</div>
            {places.map(({ to, label, icon: Icon }) => (
              <ProjectLink key={to} to={to} className="menu-item" onClick={onLeave}>
                <Icon />
                {label}
              </ProjectLink>
            ))}
          </div>
        ))}
      </nav>
      <div className="sidebar-state row spread">
        <span className={`status tone-${FEED[feed].tone}`} data-feed={feed}>
          {FEED[feed].text}
        </span>
        <span className="muted small truncate" title={`Times are shown in ${zone}`}>
          {zone}
        </span>
      </div>
    </>
  );
}
