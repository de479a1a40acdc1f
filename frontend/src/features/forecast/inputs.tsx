import type { ComponentProps } from "react";
import { TextField } from "@/ui";

type Props = Omit<ComponentProps<typeof TextField>, "value" | "onChange"> & {
  value: string | number | null | undefined;
  onCommit: (text: string) => void;
};

/** Reports on Enter or on leaving the field, since each report runs a simulation. */
export function CommitField({ value, onCommit, ...rest }: Props) {
  const shown = String(value ?? "");
  return (
    <TextField
      key={shown}
      defaultValue={shown}
      onBlur={({ target }) => target.value !== shown && target.reportValidity() && onCommit(target.value.trim())}
      onKeyDown={(event) => event.key === "Enter" && event.currentTarget.blur()}
      {...rest}
    />
  );
}

type NumberProps = Omit<Props, "onCommit"> & { onCommit: (value: number | undefined) => void };

export function NumberField({ onCommit, ...rest }: NumberProps) {
  return <CommitField type="number" min={1} onCommit={(text) => onCommit(text ? Number(text) : undefined)} {...rest} />;
}

/** A share from 0 to 1, typed as a percentage. */
export function PercentField({ value, onCommit, ...rest }: NumberProps & { value: number | null | undefined }) {
  const percent = value == null ? undefined : +(value * 100).toFixed(4);
  return (
    <NumberField
      min={0}
      max={100}
      step="any"
      value={percent}
      onCommit={(typed) => onCommit(typed && typed / 100)}
      {...rest}
    />
  );
}
