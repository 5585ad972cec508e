import { tryJson } from "../../protocol/text.ts";
import { MAX_ROW_LENGTH } from "./delimited.ts";
import { createRecordReader, faultAt, type TakeVote } from "./layout.ts";
import { quoted } from "./values.ts";

const VOTES_BETWEEN_YIELDS = 5000;
/** A JSON document has to be parsed whole. JSON Lines have no such limit. */
const MAX_DOCUMENT_LENGTH = 256 * 1024 * 1024;

export async function* readJsonLines(pieces: AsyncIterable<string>, take: TakeVote): AsyncGenerator<void> {
  const toVote = createRecordReader();
  let partial = "";
  let number = 0;

  function readLine(line: string): void {
    number += 1;
    if (line.trim() === "") return;
    try {
      const record = tryJson(line);
      if (record === undefined) throw new RangeError(`${quoted(line.trim())} is not JSON`);
      take(toVote(record));
    } catch (error) {
      throw faultAt(`line ${number}`, error);
    }
  }

  for await (const piece of pieces) {
    const [rest = "", ...lines] = piece.split("\n");
    partial += rest;
    for (const next of lines) {
      readLine(partial);
      partial = next;
    }
    if (partial.length > MAX_ROW_LENGTH) throw new RangeError(`line ${number + 1}: the line is over 16 MB`);
    yield;
  }
  readLine(partial);
  yield;
}

/** The line on which an element of a top-level array starts. */
export function lineOfElement(text: string, wanted: number): number {
  let depth = 0;
  let element = 0;
  for (const { 0: token, index } of text.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{},]|[^\s"[\]{},]+/g)) {
    if (depth === 1 && token === ",") element += 1;
    else if (depth === 1 && element === wanted) return text.slice(0, index).split("\n").length;
    if (token === "[" || token === "{") depth += 1;
    if (token === "]" || token === "}") depth -= 1;
  }
  return 1;
}

/** Reads an array of votes, or a single vote. */
export async function* readJsonDocument(pieces: AsyncIterable<string>, take: TakeVote): AsyncGenerator<void> {
  let text = "";
  for await (const piece of pieces) {
    text += piece;
    if (text.length > MAX_DOCUMENT_LENGTH) {
      throw new RangeError("a JSON array can have at most 256 MB. Save the votes as JSON Lines");
    }
  }

  let document: unknown;
  try {
    document = JSON.parse(text);
  } catch (error) {
    const position = Number(String(error).match(/position (\d+)/)?.[1] ?? Number.NaN);
    throw faultAt(
      Number.isNaN(position) ? "not valid JSON" : `line ${text.slice(0, position).split("\n").length}`,
      error,
    );
  }

  const toVote = createRecordReader();
  for (const [index, record] of (Array.isArray(document) ? document : [document]).entries()) {
    try {
      take(toVote(record));
    } catch (error) {
      throw Array.isArray(document)
        ? faultAt(`line ${lineOfElement(text, index)} (vote ${index + 1})`, error)
        : error;
    }
    if (index % VOTES_BETWEEN_YIELDS === 0) yield;
  }
  yield;
}
