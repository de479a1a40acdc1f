import { CircleAlert, Compass, Inbox, Info, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";
import { Button } from "./Button";

type EmptyProps = { icon?: LucideIcon; title: string; action?: ReactNode; children?: ReactNode };

export function Empty({ icon: Icon = Inbox, title, action, children }: EmptyProps) {
  return (
    <div className="empty">
      <Icon />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading() {
  return (
    <output className="loading" aria-label="Loading">
      <span />
      <span />
      <span />
    </output>
  );
}

export function ErrorState({ error, retry }: { error: unknown; retry: () => void }) {
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title="This could not be loaded" action={<Button onClick={retry}>Try again</Button>}>
        {error instanceof Error && error.message}
      </Empty>
    </div>
  );
}

export function NotFound() {
  return (
    <Empty icon={Compass} title="There is nothing here" action={<a href="/">Go to your projects</a>}>
      The address may be mistyped, or you may not have access to it.
    </Empty>
  );
}

export function Notice({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className={`notice tone-${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {tone === "bad" || tone === "warn" ? <CircleAlert /> : <Info />}
      <div className="grow">{children}</div>
    </div>
  );
}

type Query<Data> = { data: Data | undefined; error: Error | null; refetch: () => unknown };

/** Shows a query's loading and error states, then its data. A failed refresh leaves the last data in place. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} retry={() => query.refetch()} /> : <Loading />;
}
