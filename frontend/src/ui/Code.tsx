import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";

/** `text` may be a function, for what is dear to build. */
export function CopyButton({ text, label = "Copy" }: { text: string | (() => string); label?: string }) {
  const [copied, setCopied] = useState(false);
  // Browsers offer the clipboard on HTTPS and loopback only.
  if (!navigator.clipboard) return null;

  async function copy() {
    await navigator.clipboard.writeText(typeof text === "string" ? text : text());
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
