import type { Context } from "../../../src/protocol/context.ts";
import { count } from "../../../src/protocol/format.ts";
import { Fold } from "../ui/fold.tsx";
import { Notice } from "../ui/notice.tsx";
import { Log } from "../ui/scroller.tsx";

export function summarize({ sections }: Context): string {
  const files = new Set(
    sections.filter(({ kind }) => kind === "file").map(({ title }) => title.replace(/, lines .*$/, "")),
  );
  const tokens = count(
    sections.reduce((sum, section) => sum + section.tokens, 0),
    "token",
  );
  return files.size > 0 ? `${tokens}, with passages from ${count(files.size, "file")}` : tokens;
}

/** A context exactly as the contestants get it, a section at a time. */
export function ContextView({ context: { sections, leftOut } }: { context: Context }) {
  return (
    <div className="flex flex-col gap-3">
      <ul className="flex flex-col gap-1">
        {[...sections.entries()].map(([place, { kind, title, text, tokens }]) => {
          const summary = (
            <>
              <span className={`wrap-anywhere min-w-0 grow ${kind === "file" ? "font-mono text-xs" : ""}`}>
                {title}
              </span>
              <span className="shrink-0 text-muted text-xs tabular-nums">{count(tokens, "token")}</span>
            </>
          );
          return (
            <li key={place}>
              <Fold summary={summary} summaryClassName="min-h-6">
                <Log label={title}>{text}</Log>
              </Fold>
            </li>
          );
        })}
      </ul>
      {leftOut.length > 0 && (
        <Notice>
          Left out:
          <ul className="list-disc pl-5">
            {[...new Set(leftOut)].map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </Notice>
      )}
    </div>
  );
}
