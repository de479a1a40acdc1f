import { useQuery } from "@tanstack/react-query";
import { Share } from "lucide-react";
import { useState } from "react";
import { useApiUrl } from "@/api/queries";
import { queryString, type Params } from "@/lib/url";
import { Button, Code, Dialog, Loaded } from "@/ui";

type Props = { path: string; params?: Params; small?: boolean };

export function MermaidButton({ path, params = {}, small }: Props) {
  const [open, setOpen] = useState(false);
  const url = useApiUrl()(path) + queryString(params);
  const chart = useQuery({
    queryKey: [url],
    enabled: open,
    async queryFn() {
      const reply = await fetch(url);
      if (!reply.ok) throw new Error(`The server answered ${reply.status}.`);
      return reply.text();
    },
  });
  return (
    <>
      <Button icon={Share} small={small} variant={small ? "ghost" : "plain"} onClick={() => setOpen(true)}>
        Mermaid
      </Button>
      {open && (
        <Dialog title="Export as Mermaid" wide onClose={() => setOpen(false)}>
          <Loaded query={chart}>{(text) => <Code>{text}</Code>}</Loaded>
          <a href={url} download="graph.mmd">
            Download
          </a>
        </Dialog>
      )}
    </>
  );
}
