import Papa from "papaparse";
import { faultAt, type Layout, layoutFor, NEEDED_COLUMNS, type TakeVote } from "./layout.ts";
import { quoted } from "./values.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** The header must start within this many characters, after any title. */
const HEAD_LENGTH = 32_768;
/** Longer than this, a row is taken for a quote that was never closed. */
export const MAX_ROW_LENGTH = 16 * 1024 * 1024;

interface Table {
  layout: Layout;
  parser: Papa.Parser;
  header: string[];
  /** The lines and the characters up to the first vote. */
  lines: number;
  length: number;
}

function findTable(head: string): Table {
  const newline = head.includes("\n") ? "\n" : "\r";
  let length = 0;
  for (const [index, line] of head.slice(0, HEAD_LENGTH).split(newline).entries()) {
    length += line.length + 1;
    for (const delimiter of DELIMITERS) {
      const [header = []] = Papa.parse<string[]>(line, { delimiter }).data;
      const layout = layoutFor(header.map(unquoted));
      if (layout) {
        return { layout, parser: new Papa.Parser({ delimiter, newline }), header, lines: index + 1, length };
      }
    }
  }
  if (head.trim() === "") throw new RangeError("the file is empty");
  throw new RangeError(
    `no header names ${NEEDED_COLUMNS}. The file starts with ${quoted(head.trimStart().split(newline)[0]?.trim() ?? "")}`,
  );
}

/** A quote after a space, as in `a, "b"`, is not a quote to a CSV parser. It is to the person who typed it. */
function unquoted(cell: string): string {
  return cell.startsWith(' "') ? cell.replace(/^ +"(.*)"\s*$/, "$1") : cell;
}

const isBlank = (cell: string) => cell.trim() === "";

/** Reads CSV or TSV, and yields after each piece of text. */
export async function* readDelimited(pieces: AsyncIterable<string>, take: TakeVote): AsyncGenerator<void> {
  let table: Table | undefined;
  let text = "";
  let line = 0;

  function readRow({ layout, header }: Table, cells: string[]): void {
    // Files that were joined end to end repeat their header.
    if (cells.every(isBlank) || cells.every((cell, place) => cell.trim() === header[place]?.trim())) return;
    if (cells.length > header.length && !cells.slice(header.length).every(isBlank)) {
      throw new RangeError(
        `${quoted(cells.join(", "))} has ${cells.length} cells under a header of ${header.length}. Put quotes around a name that holds the delimiter`,
      );
    }
    take(layout.toVote(cells));
  }

  function readRows(hasMore: boolean): void {
    if (!table) {
      table = findTable(text);
      text = text.slice(table.length);
      line = table.lines;
    }
    const { data, errors, meta }: Papa.ParseResult<string[]> = table.parser.parse(text, 0, hasMore);
    const hasQuotes = text.includes('"');
    for (const [row, cells] of data.entries()) {
      line += 1;
      try {
        if (row === errors[0]?.row) {
          throw new RangeError(`a quote in ${quoted(cells.join(", "))} is not closed where it should be`);
        }
        readRow(table, hasQuotes ? cells.map(unquoted) : cells);
      } catch (error) {
        throw faultAt(`line ${line}`, error);
      }
      if (hasQuotes) for (const cell of cells) line += cell.includes("\n") ? cell.split("\n").length - 1 : 0;
    }
    text = text.slice(meta.cursor);
    if (text.length > MAX_ROW_LENGTH) {
      throw new RangeError(`line ${line + 1}: the row is over 16 MB. Is a quote left open?`);
    }
  }

  // An unfinished row is parsed again with the next piece, so wait for twice as much each time.
  let wanted = HEAD_LENGTH;
  for await (const piece of pieces) {
    text += piece;
    if (text.length < wanted) continue;
    readRows(true);
    wanted = 2 * text.length;
    yield;
  }
  readRows(false);
  yield;
}
