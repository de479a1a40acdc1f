import "./content.css";
import { ChevronDown, ChevronRight, Wrench } from "lucide-react";
import { useMemo, useState } from "react";
import { parseJson } from "@/api/json";
import type { Message } from "@/api/types";
import { formatPercent, plural } from "@/lib/format";
import { Badge } from "@/ui";
import { Clipped } from "./Clipped";
import { dominant } from "./history";
import { Json } from "./Json";
import { Markdown, TraceImage } from "./Markdown";

/** The first `earlier` messages are folded away, except one that makes up most of the whole. */
export function Chat({ messages, earlier }: { messages: Message[]; earlier: number }) {
  const [unfolded, setUnfolded] = useState(false);
  const large = useMemo(() => dominant(messages), [messages]);
  const isEarlier = (index: number) => index < earlier && index !== large?.index;
  const count = messages.filter((_, index) => isEarlier(index)).length;

  return (
    <div className="chat">
      {count > 0 && (
        <button className="chat-earlier" aria-expanded={unfolded} onClick={() => setUnfolded(!unfolded)}>
          {unfolded ? <ChevronDown /> : <ChevronRight />}
          {plural(count, "earlier message")}
        </button>
      )}
      {messages.map(
        (message, index) =>
          (unfolded || !isEarlier(index)) && (
            <Said key={index} message={message} share={index === large?.index ? large.share : undefined} />
          ),
      )}
    </div>
  );
}

function Said({ message, share }: { message: Message; share?: number }) {
  const result = message.parts.find((part) => part.type === "tool_result");
  return (
    <article className="message" data-role={message.role}>
      <header className="row wrap">
        <strong>{message.role}</strong>
        <code>{message.name ?? result?.name}</code>
        {result?.failed && <Badge tone="bad">failed</Badge>}
        {share && <Badge tone="warn">Largest message: {formatPercent(share)} of the text</Badge>}
      </header>
      {message.parts.map((part, index) => (
        <Part key={index} part={part} />
      ))}
    </article>
  );
}

function Part({ part }: { part: Message["parts"][number] }) {
  switch (part.type) {
    case "text":
      return <Markdown text={part.text} />;
    case "reasoning":
      return (
        <details className="muted">
          <summary className="small">Reasoning</summary>
          <Markdown text={part.text} />
        </details>
      );
    case "media":
      return part.kind === "image" && part.url ? (
        <TraceImage url={part.url} />
      ) : (
        <div>
          <Badge>{part.mime_type ?? part.kind}, not shown</Badge>
        </div>
      );
    case "tool_call":
      return (
        <div>
          <div className="tool-name">
            <Wrench />
            <code>{part.name}</code>
          </div>
          <Json value={part.arguments} />
        </div>
      );
    case "tool_result":
      return <Result content={part.content} />;
    default:
      return <Json value={part.data} />;
  }
}

/** Tools often return JSON as text. */
function Result({ content }: { content: unknown }) {
  const value = useMemo(() => {
    try {
      return typeof content === "string" && /^\s*[[{]/.test(content) ? parseJson(content) : content;
    } catch {
      return content;
    }
  }, [content]);
  return typeof value === "string" ? (
    <div>
      <Clipped text={value} limit={900} />
    </div>
  ) : (
    <Json value={value} />
  );
}
