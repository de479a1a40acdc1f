import { useState, type ReactNode } from "react";
import { formatCount } from "@/lib/format";
import { Button } from "@/ui";

type Props = { text: string; limit: number; render?: (text: string) => ReactNode };

/** The start of a long text, with a button for the rest. */
export function Clipped({ text, limit, render = (shown) => <span className="verbatim">{shown}</span> }: Props) {
  const [whole, setWhole] = useState(false);
  if (whole || text.length <= limit * 1.2) return render(text);
  return (
    <>
      {render(`${text.slice(0, limit)}…`)}{" "}
      <Button small onClick={() => setWhole(true)}>
        Show all {formatCount(text.length)} characters
      </Button>
    </>
  );
}
