import { Play, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { Button, TextArea } from "@/ui";

export function DescriptionEditor({ saved, onSave }: { saved: string; onSave: (text: string) => void }) {
  const [text, setText] = useState(saved);
  const picker = useRef<HTMLInputElement>(null);

  async function open(file?: File) {
    if (!file) return;
    const read = await file.text();
    picker.current!.value = ""; // so that the same file can be opened again after an edit
    setText(read);
    onSave(read);
  }

  return (
    <>
      <TextArea
        label="Description"
        hint="A pair is a uniform range. A call's input is start_tokens plus all output so far, unless it gives input_tokens."
        className="mono"
        rows={19}
        wrap="off"
        spellCheck={false}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => event.key === "Enter" && (event.metaKey || event.ctrlKey) && onSave(text)}
      />
      <div className="row spread">
        <input
          ref={picker}
          type="file"
          hidden
          accept=".json,.yaml,.yml,.txt"
          onChange={({ target }) => open(target.files?.[0])}
        />
        <Button icon={Upload} onClick={() => picker.current!.click()}>
          Open a file
        </Button>
        <Button icon={Play} variant="primary" onClick={() => onSave(text)}>
          Simulate
        </Button>
      </div>
    </>
  );
}
