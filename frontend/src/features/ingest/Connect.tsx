import "./ingest.css";
import { KeyRound } from "lucide-react";
import { useEffect, useEffectEvent } from "react";
import type { Paged } from "@/api/client";
import { useAction, useApi } from "@/api/queries";
import { useCan } from "@/lib/session";
import { useParam } from "@/lib/url";
import { Button, Card, Code, Notice, Tabs } from "@/ui";

const WAYS = { sdk: "Wakeline SDK", langsmith: "LangSmith variables", otel: "OpenTelemetry" };

function steps(way: string, key: string): [text: string, code: string][] {
  const url = location.origin;
  if (way === "langsmith") {
    return [
      [
        "A LangChain or LangGraph app, in Python or JavaScript, needs no new code. Set these and run it.",
        `export LANGSMITH_TRACING=true\nexport LANGSMITH_ENDPOINT=${url}\nexport LANGSMITH_API_KEY=${key}`,
      ],
    ];
  }
  if (way === "otel") {
    return [
      [
        "For OpenInference, OpenLLMetry, Pydantic AI, the Vercel AI SDK and any other OTLP exporter. A step shows when it ends.",
        `export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=${url}/v1/traces\nexport OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf\nexport OTEL_EXPORTER_OTLP_TRACES_HEADERS=x-api-key=${key}`,
      ],
    ];
  }
  return [
    [
      "Install the SDK from your copy of Wakeline, and point it here.",
      `pip install ./sdk\nexport WAKELINE_URL=${url}\nexport WAKELINE_API_KEY=${key}`,
    ],
    [
      "One call traces every LangChain and LangGraph run, and lets you stop one from here.",
      "import wakeline\n\nwakeline.init()",
    ],
  ];
}

/** Snippets that send traces to this project. With `firstKey`, a project that has no key yet is given one. */
export function Connect({ firstKey }: { firstKey?: boolean }) {
  const { manage } = useCan();
  const [way, setWay] = useParam<keyof typeof WAYS>("way", "sdk");
  const keys = useApi<Paged<unknown>>("keys", {}, { enabled: manage && !!firstKey });
  const create = useAction<object, { secret: string }>("POST", "keys");
  const secret = create.data?.secret;

  const makeKey = () => create.mutate({ name: "Sending traces", scopes: ["ingest"] });
  const makeFirstKey = useEffectEvent(() => create.isIdle && makeKey());
  const keyless = firstKey && keys.isFetchedAfterMount && keys.data?.results.length === 0;
  useEffect(() => {
    if (keyless) makeFirstKey();
  }, [keyless]);

  return (
    <Card flush>
      <div className="connect-step stack">
        <div className="row wrap">
          <div className="grow connect-key">
            <h2>API key</h2>
            <p className="muted">
              {secret
                ? "It can only send traces. Copy it now: it is not shown again."
                : manage
                  ? "A key is shown only once. Use one that you have, or create another."
                  : "Ask an admin of this project for a key with the ingest scope."}
            </p>
          </div>
          {manage && !secret && (
            <Button icon={KeyRound} busy={create.isPending} onClick={makeKey}>
              Create a key
            </Button>
          )}
        </div>
        {secret && <Code>{secret}</Code>}
        {create.error && <Notice tone="bad">{create.error.message}</Notice>}
      </div>
      <Tabs label="Ways to send traces" value={way} options={WAYS} onChange={setWay}>
        <div className="connect-step stack">
          {steps(way, secret ?? "YOUR_KEY").map(([text, code]) => (
            <div key={text}>
              <p>{text}</p>
              <Code>{code}</Code>
            </div>
          ))}
        </div>
      </Tabs>
    </Card>
  );
}
