import "./content.css";
import { ImageOff } from "lucide-react";
import { memo } from "react";
import ReactMarkdown, { defaultUrlTransform, type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Badge } from "@/ui";
import { Clipped } from "./Clipped";

const EMBEDDED_IMAGE = /^data:image\/(png|jpe?g|gif|webp|avif);base64,/i;
// Parsing is slow, and on some text quadratic. Anything longer is data rather than prose.
const LONGEST_MARKDOWN = 12_000;

/** Only an image that the trace holds is drawn. Fetching one would tell its host who is reading. */
export function TraceImage({ url, alt }: { url: string; alt?: string }) {
  if (EMBEDDED_IMAGE.test(url)) return <img className="trace-image" src={url} alt={alt || "Image in the message"} />;
  return (
    <Badge title={url.slice(0, 2000)}>
      <ImageOff />
      <span className="truncate">Image not loaded: {url.slice(0, 200)}</span>
    </Badge>
  );
}

const COMPONENTS: Components = {
  img: ({ src = "", alt }) => <TraceImage url={src} alt={alt} />,
  a: ({ href, children }) => (
    <a href={href || undefined} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ),
  input: ({ checked }) => (checked ? "☑" : "☐"),
};

const safeUrl = (url: string, attribute: string) => (attribute === "src" ? url : defaultUrlTransform(url));

function render(text: string) {
  if (text.length > LONGEST_MARKDOWN) return <span className="verbatim">{text}</span>;
  return (
    <ReactMarkdown remarkPlugins={[[remarkGfm, { singleTilde: false }]]} components={COMPONENTS} urlTransform={safeUrl}>
      {text}
    </ReactMarkdown>
  );
}

/** HTML in the text is shown as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  // Cutting an image's data in two would show neither the image nor anything to read.
  const pieces = text.split(/!\[[^\]\n]{0,200}\]\((data:image\/\w+;base64,[\w+/=]+)\)/);
  return (
    <div className="markdown">
      {pieces.map((piece, index) =>
        index % 2 ? (
          <TraceImage key={index} url={piece} />
        ) : (
          <Clipped key={index} text={piece} limit={2500} render={render} />
        ),
      )}
    </div>
  );
});
