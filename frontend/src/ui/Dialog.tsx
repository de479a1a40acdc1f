import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import type { ReactNode } from "react";
import { Button } from "./Button";

type Props = { title: string; onClose: () => void; wide?: boolean; children: ReactNode };

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, children }: Props) {
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        {/* Radix's own overlay adds a <style> element, which the content security policy refuses. */}
        <div className="overlay" />
        <Radix.Content className={`dialog ${wide ? "wide" : ""}`} aria-describedby={undefined}>
          <Radix.Title>{title}</Radix.Title>
          {children}
          <Button className="dialog-close" variant="ghost" small icon={X} label="Close" onClick={onClose} />
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
