import "./content.css";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { isRecord } from "@/api/json";
import { formatCount, plural } from "@/lib/format";
import { Button } from "@/ui";
import { Clipped } from "./Clipped";

const OPEN_LEVELS = 3;
const OPEN_ENTRIES = 30;
// More entries than this are drawn on request, so that an embedding or a huge list opens at once.
const KEYS_AT_ONCE = 200;
const ITEMS_AT_ONCE = 20;

/** Any JSON value, as a tree that folds. */
export function Json({ value }: { value: unknown }) {
  return (
    <div className="json">
      <Entry value={value} level={0} />
    </div>
  );
}

type EntryProps = { name?: string; value: unknown; level: number; folded?: boolean };

function Entry({ name, value, level, folded }: EntryProps) {
  const entries = Array.isArray(value) || isRecord(value) ? Object.entries(value) : [];
  const [open, setOpen] = useState(!folded && level < OPEN_LEVELS && entries.length <= OPEN_ENTRIES);
  const [shown, setShown] = useState(Array.isArray(value) ? ITEMS_AT_ONCE : KEYS_AT_ONCE);
  const label = name !== undefined && <span className="muted">{name}: </span>;

  if (!entries.length) {
    return (
      <div>
        {label}
        {typeof value === "string" && value ? (
          <Clipped text={value} limit={600} />
        ) : (
          <span className="json-literal">{JSON.stringify(value)}</span>
        )}
      </div>
    );
  }

  const children = (
    <>
      {entries.slice(0, shown).map(([key, inner], index) => (
        <Entry
          key={key}
          name={key}
          value={inner}
          level={level + 1}
          folded={entries.length > OPEN_ENTRIES && index > 0}
        />
      ))}
      {entries.length > shown && (
        <Button small onClick={() => setShown(shown * 4)}>
          Show more ({formatCount(entries.length - shown)} left)
        </Button>
      )}
    </>
  );
  if (level === 0) return children;
  return (
    <div>
      <button className="json-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown /> : <ChevronRight />}
        {label}
        <span className="muted">
          {Array.isArray(value) ? `[${plural(entries.length, "item")}]` : `{${plural(entries.length, "key")}}`}
        </span>
      </button>
      {open && <div className="json-children">{children}</div>}
    </div>
  );
}
