import { stripVTControlCharacters } from "node:util";
import { storable } from "../protocol/text.ts";

const ESCAPE = String.fromCharCode(27);

/** The start of a colour code, or the first half of a character, at the very end of the text. */
const UNFINISHED = new RegExp(`(${ESCAPE}(\\[[\\d;]{0,32})?|[\\ud800-\\udbff])$`);

/** Text with no colour codes, that any database can hold. */
export function cleanText(text: string): string {
  return storable(stripVTControlCharacters(text));
}

/** Cleans text that arrives in pieces, holding back whatever the next piece may complete. */
export function createStreamCleaner() {
  let held = "";
  return {
    push(piece: string): string {
      const text = held + piece;
      held = text.slice(-40).match(UNFINISHED)?.[0] ?? "";
      return cleanText(text.slice(0, text.length - held.length));
    },
    end: (): string => cleanText(held.replace(ESCAPE, "")),
  };
}
