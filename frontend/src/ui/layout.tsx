import type { ReactNode } from "react";
import type { Tone } from "./Badge";

type PageProps = {
  title: string;
  /** Shown before the title, such as a link to the list that the page belongs to. */
  parent?: ReactNode;
  actions?: ReactNode;
  /** Takes exactly the window's height with no padding, for content that scrolls by itself. */
  fill?: boolean;
  children: ReactNode;
};

export function Page({ title, parent, actions, fill, children }: PageProps) {
  return (
    <div className={`page ${fill ? "fill" : ""}`}>
      <title>{`${title} · Wakeline`}</title>
      <header className="page-head">
        {parent && <span className="page-parent">{parent}</span>}
        <h1 className="truncate" title={title}>
          {title}
        </h1>
        <div className="row wrap end">{actions}</div>
      </header>
      <div className="page-body">{children}</div>
    </div>
  );
}

type CardProps = { title?: ReactNode; hint?: ReactNode; actions?: ReactNode; flush?: boolean; children: ReactNode };

/** `flush` leaves out the padding, for a table. */
export function Card({ title, hint, actions, flush, children }: CardProps) {
  return (
    <section className="card">
      {title && (
        <header className="card-head">
          <h2>{title}</h2>
          <span className="muted small grow">{hint}</span>
          {actions}
        </header>
      )}
      <div className={flush ? "card-flush" : "card-body"}>{children}</div>
    </section>
  );
}

/** A headline number. Put several in `<div className="stats">`. */
export function Stat({ label, note, children }: { label: string; note?: ReactNode; children: ReactNode }) {
  return (
    <div className="stat">
      <div className="stat-label">{label}</div>
      <div className="stat-value">{children}</div>
      {note && <div className="muted small">{note}</div>}
    </div>
  );
}

/** A bar filled to `share` (0 to 1). */
export function Meter({ share, tone = "accent" }: { share: number; tone?: Tone }) {
  return (
    <span className={`meter tone-${tone}`} aria-hidden>
      <span style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}

/** Names with their values. Those with no value are left out. */
export function Facts({ items }: { items: [name: string, value: ReactNode][] }) {
  const given = items.filter(([, value]) => value != null && value !== false && value !== "");
  return (
    <dl className="facts">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
