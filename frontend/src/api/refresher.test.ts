import { QueryClient, QueryObserver } from "@tanstack/react-query";
import { afterEach, expect, test, vi } from "vitest";
import { Refresher } from "./refresher";

vi.useFakeTimers();
afterEach(() => vi.clearAllTimers());

/** A query of a server whose state is read when a request begins, and whose replies take 300 ms. */
function watched() {
  const server = { version: 0, requests: 0 };
  const client = new QueryClient();
  const queryFn = () => {
    server.requests++;
    return new Promise((reply) => setTimeout(reply, 300, server.version));
  };
  const observer = new QueryObserver(client, {
    queryKey: ["list"],
    queryFn,
    meta: { live: ["traces"], everyMs: 1000 },
  });
  observer.subscribe(() => {});
  const refresher = new Refresher(client);
  setInterval(() => refresher.tick(true), 50);
  return { server, refresher, shown: () => observer.getCurrentResult().data };
}

test("a flood of announcements makes few requests, and the last change is shown", async () => {
  const { server, refresher, shown } = watched();
  for (let frame = 0; frame < 1000; frame++) {
    server.version++;
    refresher.announce("traces");
    await vi.advanceTimersByTimeAsync(5);
  }
  await vi.advanceTimersByTimeAsync(3000);
  expect(shown()).toBe(1000);
  expect(server.requests).toBeLessThanOrEqual(6);
});

test("a change during the first request is not lost, and another topic costs nothing", async () => {
  const { server, refresher, shown } = watched();
  await vi.advanceTimersByTimeAsync(100);
  server.version = 1;
  refresher.announce("traces");
  await vi.advanceTimersByTimeAsync(3000);
  refresher.announce("findings");
  await vi.advanceTimersByTimeAsync(3000);
  expect([shown(), server.requests]).toEqual([1, 2]);
});
