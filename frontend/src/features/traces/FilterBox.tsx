import { Search, X } from "lucide-react";
import { useId, useRef, useState, type KeyboardEvent } from "react";
import type { Paged, Schema } from "@/api/client";
import { useApi } from "@/api/queries";
import { useKeys } from "@/lib/keys";
import { Button } from "@/ui";
import { splitLast } from "./filter";

type Suggestion = Schema<"Suggestion">;

export function FilterBox({ value, onApply }: { value: string; onApply: (filter: string) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const listId = useId();
  const [draft, setDraft] = useState<string>();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(-1);
  const text = draft ?? value;
  const [before, prefix] = splitLast(text);
  const query = useApi<Paged<Suggestion>>("filters", { prefix }, { enabled: open, keepPrevious: true });
  const suggestions = open ? (query.data?.results ?? []) : [];
  useKeys({ "/": () => input.current?.focus() });

  function type(typed: string) {
    setDraft(typed);
    setOpen(true);
    setActive(-1);
  }

  function apply(filter: string) {
    if (filter.trim() !== value) onApply(filter.trim());
    setDraft(undefined);
    setOpen(false);
    setActive(-1);
  }

  function accept({ text: completion }: Suggestion) {
    const needsMore = /[:<>=.]$/.test(completion);
    if (needsMore) type(before + completion);
    else apply(before + completion);
  }

  function press(event: KeyboardEvent) {
    // Enter also confirms a word in a Chinese or Japanese input method.
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setOpen(true);
      setActive(Math.max(-1, Math.min(suggestions.length - 1, active + step)));
    } else if (event.key === "Enter") {
      if (suggestions[active]) accept(suggestions[active]);
      else apply(text);
    } else if (event.key === "Escape") {
      if (open) setOpen(false);
      else input.current?.blur();
    }
  }

  return (
    <div className="filter-box grow">
      <Search />
      <input
        ref={input}
        role="combobox"
        aria-label="Filter"
        aria-expanded={suggestions.length > 0}
        aria-controls={listId}
        aria-activedescendant={suggestions[active] && `${listId}-${active}`}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        placeholder="Search, or filter: status:error cost>0.1 model:gpt-4.1 meta.plan:pro"
        value={text}
        onChange={(event) => type(event.target.value)}
        onFocus={() => setOpen(true)}
        onBlur={() => apply(text)}
        onKeyDown={press}
      />
      {text ? (
        <Button variant="ghost" small icon={X} label="Clear the filter" onClick={() => apply("")} />
      ) : (
        <kbd>/</kbd>
      )}
      <div id={listId} role="listbox" aria-label="Suggestions" className="menu" hidden={!suggestions.length}>
        {suggestions.map((suggestion, index) => (
          <div
            key={suggestion.text}
            id={`${listId}-${index}`}
            role="option"
            aria-selected={index === active}
            className="menu-item"
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => accept(suggestion)}
          >
            <code className="truncate">{suggestion.text}</code>
            <span className="muted small grow truncate">{suggestion.hint}</span>
          </div>
        ))}
      </div>
    </div>
  );
}
