import type { LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactElement, ReactNode } from "react";

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }) {
  return (
    // A modal menu adds a <style> element, which the content security policy refuses.
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{trigger}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content className="menu" align="end" sideOffset={4} collisionPadding={8}>
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

type ItemProps = { icon?: LucideIcon; onSelect?: () => void; href?: string; download?: boolean; children: ReactNode };

export function MenuItem({ icon: Icon, onSelect, href, download, children }: ItemProps) {
  const Tag = href ? "a" : "div";
  return (
    <DropdownMenu.Item className="menu-item" onSelect={onSelect} asChild>
      <Tag href={href} download={download}>
        {Icon && <Icon />}
        {children}
      </Tag>
    </DropdownMenu.Item>
  );
}

export function MenuLabel({ children }: { children: ReactNode }) {
  return <DropdownMenu.Label className="menu-label">{children}</DropdownMenu.Label>;
}
