import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";

async function toClipboard(text: string) {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A server on a private network often has plain HTTP, where browsers offer only the older way.
  const fill = (event: ClipboardEvent) => {
    event.preventDefault();
    event.clipboardData!.setData("text/plain", text);
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

/** `text` may be a function, for what is dear to build. */
export function CopyButton({ text, label = "Copy" }: { text: string | (() => string); label?: string }) {
  const [copied, setCopied] = useState(false);

  async function copy() {
    await toClipboard(typeof text === "string" ? text : text());
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }

  return <Button variant="ghost" small icon={copied ? Check : Copy} label={copied ? "Copied" : label} onClick={copy} />;
}

export function Code({ children }: { children: string }) {
  return (
    <div className="code">
      <pre>{children}</pre>
      <CopyButton text={children} />
    </div>
  );
}
