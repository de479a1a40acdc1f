import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = ComponentProps<"button"> & {
  variant?: "plain" | "primary" | "danger" | "ghost";
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  small?: boolean;
  busy?: boolean;
};

export function Button({ variant = "plain", icon: Icon, label, small, busy, disabled, children, ...rest }: Props) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      disabled={disabled || busy}
      {...rest}
      className={`button ${variant} ${small ? "compact" : ""} ${children ? "" : "square"} ${rest.className ?? ""}`}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}
