import { Tabs as Radix } from "radix-ui";
import type { ReactNode } from "react";

type Choice<Value> = {
  label: string;
  value: Value;
  options: Record<Value & string, ReactNode>;
  onChange: (value: Value) => void;
};

/** `children` is the open tab's content. */
export function Tabs<Value extends string>(props: Choice<Value> & { children: ReactNode }) {
  return (
    <Radix.Root className="tabs" value={props.value} onValueChange={(value) => props.onChange(value as Value)}>
      <div className="tabs-head">
        <Radix.List className="tab-list" aria-label={props.label}>
          {Object.entries<ReactNode>(props.options).map(([value, text]) => (
            <Radix.Trigger key={value} value={value}>
              {text}
            </Radix.Trigger>
          ))}
        </Radix.List>
      </div>
      <Radix.Content className="tab-panel" value={props.value}>
        {props.children}
      </Radix.Content>
    </Radix.Root>
  );
}

/** A small switch between a few values. */
export function Segmented<Value extends string>({ label, value, options, onChange }: Choice<Value>) {
  return (
    <fieldset className="segmented" aria-label={label}>
      {Object.entries<ReactNode>(options).map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option as Value)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
