import { parsePatch, type StructuredPatchHunk } from "diff";

export interface DiffRow {
  kind: "same" | "added" | "deleted" | "gap";
  text: string;
  oldNumber?: number;
  newNumber?: number;
}

export interface DiffFile {
  path: string;
  /** What the rows cannot show, such as that the file is new, binary or a link. */
  notes: string[];
  rows: DiffRow[];
}

function rowsOf(hunk: StructuredPatchHunk): DiffRow[] {
  let { oldStart: oldNumber, newStart: newNumber } = hunk;
  const rows = hunk.lines.map((line): DiffRow => {
    const text = line.slice(1).replace(/\r$/, "");
    if (line.startsWith("+")) return { kind: "added", text, newNumber: newNumber++ };
    if (line.startsWith("-")) return { kind: "deleted", text, oldNumber: oldNumber++ };
    if (line.startsWith("\\")) return { kind: "gap", text: text.trim() };
    return { kind: "same", text, oldNumber: oldNumber++, newNumber: newNumber++ };
  });
  return hunk.newStart > 1 ? [{ kind: "gap", text: `Line ${hunk.newStart}` }, ...rows] : rows;
}

const NOTES: [RegExp, string][] = [
  [/^new file mode/m, "new"],
  [/^deleted file mode/m, "deleted"],
  [/^GIT binary patch/m, "binary"],
  [/^(new file mode|index \S+) 120000/m, "link"],
  [/^new mode/m, "mode changed"],
];

function parseFile(section: string): DiffFile {
  const bodyStart = section.search(/^@@ /m);
  const header = bodyStart < 0 ? section : section.slice(0, bodyStart);
  // Renames are off, so the two names on the first line are the same, whatever they hold.
  const names = header.slice("diff --git ".length, header.indexOf("\n"));
  const path = names.slice((names.length + 1) / 2).replace(/^b\/|^"b\/(.*)"$/, "$1");
  const hunks = bodyStart < 0 ? [] : (parsePatch(section.slice(bodyStart))[0]?.hunks ?? []);
  return {
    path,
    notes: NOTES.filter(([sign]) => sign.test(header)).map(([, note]) => note),
    rows: hunks.flatMap(rowsOf),
  };
}

export function parseDiff(patch: string): DiffFile[] {
  return patch
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)
    .map(parseFile);
}
