import { useEffect, useState } from "react";
import { queryClient } from "./queries";
import { Refresher } from "./refresher";

export type FeedState = "connecting" | "live" | "down";
type Frame = { type: "ready" } | { type: "traces"; traces: string[] } | { type: "changed"; topic: string };

const TICK_MS = 50;
const LONGEST_RETRY_MS = 10_000;

/** Keeps the project's socket open, and every query with a `live` option fresh. */
export function useFeed(org: string, project: string): FeedState {
  const [state, setState] = useState<FeedState>("connecting");

  useEffect(() => {
    const refresher = new Refresher(queryClient);
    const ticker = setInterval(() => refresher.tick(!document.hidden), TICK_MS);
    let socket: WebSocket;
    let retry: number | undefined;
    let failures = 0;

    function receive(frame: Frame) {
      if (frame.type === "ready") {
        failures = 0;
        setState("live");
        refresher.announceEverything();
      } else if (frame.type === "traces") {
        refresher.announce("traces");
        for (const id of frame.traces) refresher.announce(`trace:${id}`);
      } else {
        refresher.announce(frame.topic);
      }
    }

    function connect() {
      socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/projects/${org}/${project}/`);
      socket.onmessage = (message) => receive(JSON.parse(message.data));
      socket.onclose = () => {
        setState("down");
        // The server also closes the socket of someone who was logged out or removed.
        if (!failures) void queryClient.invalidateQueries({ queryKey: ["me"] });
        // The jitter keeps every open tab from returning to a restarted server at the same moment.
        retry = setTimeout(connect, Math.min(LONGEST_RETRY_MS, 500 * 2 ** failures++) * (0.5 + Math.random() / 2));
      };
    }

    connect();
    return () => {
      clearInterval(ticker);
      clearTimeout(retry);
      socket.onclose = null;
      socket.close();
    };
  }, [org, project]);

  return state;
}
