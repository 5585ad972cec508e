import { memo, useCallback, useDeferredValue, useMemo, useState } from "react";
import { Fold } from "../ui/fold.tsx";
import { CodeLine, useTokens } from "./highlight.tsx";
import { type DiffFile, type DiffRow, parseDiff } from "./parse-diff.ts";

const ROWS_PER_CHUNK = 100;
const ROW_HEIGHT_PX = 20;
/** Files past this many rows in all start closed, so that a huge patch cannot freeze the page. */
const MAX_OPEN_ROWS = 6000;

const ROW_STYLES = {
  same: { className: "", sign: "" },
  added: { className: "bg-good-soft", sign: "+" },
  deleted: { className: "bg-bad-soft", sign: "−" },
  gap: { className: "bg-panel text-muted", sign: "" },
};

interface ChunkProps {
  rows: DiffRow[];
  language: string | undefined;
  /** The others are filled in after the first paint. */
  isFirst: boolean;
}

/** The browser lays out a chunk only when it nears the screen, and only then is it highlighted. */
function Chunk({ rows, language, isFirst }: ChunkProps) {
  const isDrawn = useDeferredValue(true, isFirst);
  const [isSeen, setSeen] = useState(false);
  const watch = useCallback((element: HTMLDivElement) => {
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setSeen(true),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const tokens = useTokens(
    rows.map((row) => (row.kind === "gap" ? "" : row.text)).join("\n"),
    isSeen ? language : undefined,
  );

  const height = rows.length * ROW_HEIGHT_PX;
  if (!isDrawn) return <div style={{ height }} />;
  return (
    <div ref={watch} style={{ contentVisibility: "auto", containIntrinsicHeight: `auto ${height}px` }}>
      {[...rows.entries()].map(([place, row]) => (
        <div
          key={place}
          className={`grid grid-cols-[2.5rem_2.5rem_1.5rem_1fr] ${ROW_STYLES[row.kind].className}`}
        >
          <span className="select-none text-right text-muted">{row.oldNumber}</span>
          <span className="select-none text-right text-muted">{row.newNumber}</span>
          <span className="select-none text-center text-muted">{ROW_STYLES[row.kind].sign}</span>
          <span className="wrap-anywhere whitespace-pre-wrap pr-2">
            <CodeLine text={row.text} tokens={tokens[place]} />
          </span>
        </div>
      ))}
    </div>
  );
}

export function LineCounts({ additions, deletions }: { additions: number; deletions: number }) {
  return (
    <span className="shrink-0 whitespace-nowrap font-mono text-xs">
      <span className="text-good">+{additions}</span> <span className="text-bad">−{deletions}</span>
    </span>
  );
}

/** `rowsAbove` is null for a file that starts closed. */
function FileDiff({ file: { path, notes, rows }, rowsAbove }: { file: DiffFile; rowsAbove: number | null }) {
  const count = (kind: DiffRow["kind"]) => rows.filter((row) => row.kind === kind).length;
  const starts = Array.from(
    { length: Math.ceil(rows.length / ROWS_PER_CHUNK) },
    (_, chunk) => chunk * ROWS_PER_CHUNK,
  );
  const summary = (
    <>
      <span className="wrap-anywhere min-w-0 font-mono text-xs">{path}</span>
      <span className="grow text-muted text-xs">{notes.join(", ")}</span>
      <LineCounts additions={count("added")} deletions={count("deleted")} />
    </>
  );
  return (
    <div data-path={path}>
      <Fold
        open={rowsAbove !== null}
        summary={summary}
        className="card overflow-clip"
        summaryClassName="sticky top-0 z-10 bg-panel px-2 py-1.5 -outline-offset-2"
      >
        <div className="font-mono text-xs leading-5 [tab-size:4]">
          {starts.map((start) => (
            <Chunk
              key={start}
              rows={rows.slice(start, start + ROWS_PER_CHUNK)}
              language={path.split(/[./]/).at(-1)}
              isFirst={(rowsAbove ?? 0) + start < ROWS_PER_CHUNK}
            />
          ))}
        </div>
      </Fold>
    </div>
  );
}

export const DiffView = memo(function DiffView({ patch, empty }: { patch: string; empty: string }) {
  const files = useMemo(() => parseDiff(patch), [patch]);
  if (files.length === 0) return <p className="text-muted">{empty}</p>;

  let openRows = 0;
  const place = ({ rows }: DiffFile) => {
    if (openRows + rows.length > MAX_OPEN_ROWS) return null;
    openRows += rows.length;
    return openRows - rows.length;
  };
  return (
    <div className="flex flex-col gap-2">
      {files.map((file) => (
        <FileDiff key={`${file.path} ${file.notes}`} file={file} rowsAbove={place(file)} />
      ))}
    </div>
  );
});
