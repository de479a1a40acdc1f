import type { Query, QueryClient } from "@tanstack/react-query";
import type { ReadOptions } from "./queries";

const DEFAULT_EVERY_MS = 1000;

/** Turns any number of announcements into at most one request per query and interval. */
export class Refresher {
  private topics = new Set<string>();
  private stale = new Set<Query>();

  constructor(private client: QueryClient) {}

  announce(topic: string) {
    this.topics.add(topic);
  }

  /** The feed has no replay, so after connecting anything may have been missed. */
  announceEverything() {
    for (const query of this.liveQueries()) this.stale.add(query);
  }

  tick(mayFetch: boolean) {
    if (this.topics.size) {
      for (const query of this.liveQueries()) {
        if ((query.meta as ReadOptions).live!.some((topic) => this.topics.has(topic))) this.stale.add(query);
      }
      this.topics.clear();
    }
    for (const query of this.stale) {
      const { fetchStatus, dataUpdatedAt, errorUpdatedAt } = query.state;
      const restedMs = Date.now() - Math.max(dataUpdatedAt, errorUpdatedAt);
      // A request under way may have read the state before the change, so the query stays stale until it is over.
      if (!mayFetch || fetchStatus !== "idle") continue;
      const { everyMs = DEFAULT_EVERY_MS } = query.meta as ReadOptions;
      if (restedMs < (typeof everyMs === "number" ? everyMs : everyMs(query.state.data))) continue;
      this.stale.delete(query);
      void this.client.invalidateQueries({ queryKey: query.queryKey, exact: true });
    }
  }

  private liveQueries() {
    return this.client.getQueryCache().findAll({ type: "active", predicate: (query) => !!query.meta?.live });
  }
}
