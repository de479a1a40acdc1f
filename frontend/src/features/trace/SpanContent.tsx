import type { ReactNode } from "react";
import { isRecord } from "@/api/json";
import type { SpanDetail } from "@/api/types";
import { Chat } from "@/features/content/Chat";
import { historyLength, sharedLength } from "@/features/content/history";
import { Json } from "@/features/content/Json";
import { Markdown } from "@/features/content/Markdown";
import { formatBytes } from "@/lib/format";
import { CopyButton } from "@/ui";

type SideProps = {
  title: string;
  value: unknown;
  bytes: number | null;
  raw: boolean;
  chat: ReactNode;
  isState: boolean;
};

function Side({ title, value, bytes, raw, chat, isState }: SideProps) {
  if (value == null && !chat) return null;
  const others =
    isState && isRecord(value) && "messages" in value
      ? Object.entries(value).filter(([key]) => key !== "messages")
      : [];
  const isText = typeof value === "string";
  return (
    <section className="span-side">
      <header className="row">
        <h4>{title}</h4>
        <span className="muted small grow">{!!bytes && formatBytes(bytes)}</span>
        <CopyButton
          label={`Copy the ${title.toLowerCase()}`}
          text={() => (isText ? value : JSON.stringify(value, null, 2))}
        />
      </header>
      {(!raw && (chat || (isText && <Markdown text={value} />))) || <Json value={value} />}
      {!raw && chat && others.length > 0 && <Json value={Object.fromEntries(others)} />}
    </section>
  );
}

/** Input and output, as a chat where they hold one. The rest of a graph's state follows its messages. */
export function SpanContent({ span, raw }: { span: SpanDetail; raw: boolean }) {
  const { input, output } = span.messages;
  return (
    <>
      <Side
        title="Input"
        value={span.input}
        bytes={span.input_bytes}
        raw={raw}
        isState={span.kind !== "model"}
        chat={input.length > 0 && <Chat messages={input} earlier={historyLength(input)} />}
      />
      <Side
        title="Output"
        value={span.output}
        bytes={span.output_bytes}
        raw={raw}
        isState={span.kind !== "model"}
        chat={output.length > 0 && <Chat messages={output} earlier={sharedLength(input, output)} />}
      />
    </>
  );
}
