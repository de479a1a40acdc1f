import { tz } from "@date-fns/tz";
import { parseISO } from "date-fns";
import { CalendarClock } from "lucide-react";
import { Popover } from "radix-ui";
import { useState, type FormEvent } from "react";
import { formatTime } from "@/lib/format";
import { iso, PRESETS, useRange, ZONES } from "@/lib/range";
import { useUrl, type Search } from "@/lib/url";
import { Button } from "./Button";
import { SelectField, TextField } from "./fields";

/** Sets what `useRange` reads. Give both the same `fallback`. */
export function RangePicker({ fallback }: { fallback?: string }) {
  const { from, to, zone, preset } = useRange(fallback);
  const [, change] = useUrl();
  const [open, setOpen] = useState(false);
  const [typedFrom, setTypedFrom] = useState<string>();
  const show = (time: number | undefined, pattern: string) =>
    time === undefined ? "" : formatTime(time, zone, pattern);
  const [fromValue, toValue] = [from, to].map((time) => show(time, "yyyy-MM-dd'T'HH:mm"));

  function choose(range: Search) {
    change({ range: undefined, from: undefined, to: undefined, ...range });
    setOpen(false);
  }

  function chooseTyped(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const typed = new FormData(event.currentTarget);
    const read = (name: string) =>
      typed.get(name) ? iso(+parseISO(`${typed.get(name)}`, { in: tz(zone) })) : undefined;
    choose({ from: read("from"), to: read("to") });
  }

  function chooseZone(chosen: string) {
    localStorage.setItem("zone", chosen);
    change({ tz: chosen });
  }

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button icon={CalendarClock}>
          {preset ? PRESETS.get(preset)!.label : `${show(from, "MMM d, HH:mm")} – ${show(to, "MMM d, HH:mm") || "now"}`}
          <span className="muted wide-only">{zone}</span>
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="menu range-picker"
          aria-label="Time range"
          align="end"
          sideOffset={4}
          collisionPadding={8}
        >
          <div>
            {[...PRESETS].map(([name, { label }]) => (
              <button
                key={name}
                className="menu-item"
                aria-pressed={name === preset}
                onClick={() => choose({ range: name })}
              >
                {label}
              </button>
            ))}
          </div>
          <form key={zone} className="stack" onSubmit={chooseTyped}>
            <TextField
              label="From"
              name="from"
              type="datetime-local"
              required
              defaultValue={fromValue}
              onChange={(event) => setTypedFrom(event.target.value)}
            />
            <TextField label="To" name="to" type="datetime-local" min={typedFrom ?? fromValue} defaultValue={toValue} />
            <Button type="submit">Apply</Button>
            <SelectField label="Time zone" value={zone} onChange={(event) => chooseZone(event.target.value)}>
              {[...new Set([zone, ...ZONES])].map((name) => (
                <option key={name}>{name}</option>
              ))}
            </SelectField>
          </form>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
