import type { ComponentProps } from "react";

/** A region that scrolls, which a keyboard can reach and a screen reader can name. */
export function Scroller({ label, className = "", ...props }: ComponentProps<"div"> & { label: string }) {
  const focusable = { role: "group", tabIndex: 0, "aria-label": label };
  return (
    <div {...focusable} className={`relative overflow-auto -outline-offset-2 ${className}`} {...props} />
  );
}

export function Log({ label, children }: { label: string; children: string }) {
  return (
    <Scroller label={label} className="terminal mt-1 max-h-80 rounded-md bg-panel px-3 py-2 text-ink">
      {children || "No output."}
    </Scroller>
  );
}
