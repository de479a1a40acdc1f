import { Maximize, Minus, Plus } from "lucide-react";
import { useEffect, useRef, useState, type PointerEvent, type ReactNode } from "react";
import { Button } from "@/ui";
import type { Box } from "./lines";

// Below this, names can't be read, so a larger graph scrolls until someone asks to see all of it.
const LEGIBLE = 0.66;
const LARGEST = 1.25;

type Props = {
  width: number;
  height: number /** Brought into view when it changes. */;
  focus?: Box;
  tools: ReactNode;
  children: ReactNode;
};

/** Fits a drawing into its parent. It can be zoomed, and scrolled or dragged. */
export function Viewport({ width, height, focus, tools, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width, height });
  const [zoom, setZoom] = useState<number>();
  const fit = Math.min(LARGEST, (room.width - 2) / width, (room.height - 2) / height);
  const scale = zoom ?? Math.max(LEGIBLE, fit);

  useEffect(() => {
    const observer = new ResizeObserver(([{ borderBoxSize }]) =>
      setRoom({ width: borderBoxSize[0].inlineSize, height: borderBoxSize[0].blockSize }),
    );
    observer.observe(scroller.current!);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!focus) return;
    const view = scroller.current!;
    const centre = (start: number, size: number, at: number, room: number) =>
      start * scale >= at && (start + size) * scale <= at + room ? at : (start + size / 2) * scale - room / 2;
    view.scrollTo(
      centre(focus.left, focus.width, view.scrollLeft, view.clientWidth),
      centre(focus.top, focus.height, view.scrollTop, view.clientHeight),
    );
  }, [focus, scale]);

  function drag(event: PointerEvent<HTMLDivElement>) {
    if (event.pointerType === "mouse" && event.buttons === 1 && event.target !== event.currentTarget)
      event.currentTarget.scrollBy(-event.movementX, -event.movementY);
  }

  return (
    <div className="graph-viewport">
      <div ref={scroller} className="graph-scroller" onPointerMove={drag}>
        <div className="graph-frame" style={{ width: width * scale, height: height * scale }}>
          <div className="graph-sheet" style={{ width, height, scale }}>
            {children}
          </div>
        </div>
      </div>
      <div className="graph-tools">
        <Button variant="ghost" small icon={Plus} label="Zoom in" onClick={() => setZoom(Math.min(2, scale * 1.25))} />
        <Button
          variant="ghost"
          small
          icon={Minus}
          label="Zoom out"
          onClick={() => setZoom(Math.max(0.1, scale / 1.25))}
        />
        <Button
          variant="ghost"
          small
          icon={Maximize}
          label="Fit"
          onClick={() => setZoom(fit < LEGIBLE ? fit : undefined)}
        />
        {tools}
      </div>
      <div className="graph-legend wide-only" aria-hidden>
        <span className="loop">loops back</span>
        <span className="unused">not taken</span>
      </div>
    </div>
  );
}
