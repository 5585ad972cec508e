import { type PlotOptions, plot } from "@observablehq/plot";
import { useEffect, useRef, useState } from "react";
import { Scroller } from "../ui/scroller.tsx";

/** Draws a plot at the width that there is. One that needs more scrolls sideways. */
export function Chart({ label, options }: { label: string; options(width: number): PlotOptions }) {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (width === 0) return;
    const figure = plot({ width, ...options(width) });
    // The content security policy allows no inline style sheet. Ours has the same rules.
    for (const sheet of figure.querySelectorAll("style")) sheet.remove();
    // The table has the same figures for a screen reader.
    figure.setAttribute("aria-hidden", "true");
    ref.current?.replaceChildren(figure);
  }, [options, width]);

  return <Scroller ref={ref} label={label} className="plot" />;
}
