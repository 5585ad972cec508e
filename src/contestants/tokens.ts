// One tokenizer stands in for every model's. It is an older one, which errs towards counting too many.

import { setImmediate as pause } from "node:timers/promises";
import { countTokens as countExactly } from "gpt-tokenizer/encoding/cl100k_base";

/** The tokenizer is quadratic in the length of a word, so it never gets more than this at once. */
const SLICE_LENGTH = 1000;
const LENGTH_BETWEEN_PAUSES = 8000;
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

/** What an image is taken to cost. Providers charge from a few hundred to about this. */
export const IMAGE_TOKENS = 1600;

export function countTokens(text: string): number {
  let tokens = 0;
  for (let start = 0; start < text.length; start += SLICE_LENGTH) {
    tokens += countExactly(text.slice(start, start + SLICE_LENGTH), AS_PLAIN_TEXT);
  }
  return tokens;
}

/** For the main thread, where a long text must not hold up other requests. */
export async function countTokensGently(text: string): Promise<number> {
  let tokens = 0;
  for (let start = 0; start < text.length; start += LENGTH_BETWEEN_PAUSES) {
    if (start > 0) await pause();
    tokens += countTokens(text.slice(start, start + LENGTH_BETWEEN_PAUSES));
  }
  return tokens;
}

/** How many characters from one end of a text fit in so many tokens. */
function lengthThatFits(text: string, maxTokens: number, from: "start" | "end"): number {
  let left = maxTokens;
  for (let length = 0; length < text.length; length += SLICE_LENGTH) {
    const slice =
      from === "start"
        ? text.slice(length, length + SLICE_LENGTH)
        : text.slice(-length - SLICE_LENGTH, text.length - length);
    const tokens = countTokens(slice);
    if (tokens > left) return length + Math.max(0, Math.floor((0.8 * slice.length * left) / tokens));
    left -= tokens;
  }
  return text.length;
}

const CUT_MARK = "\n[…]\n";
const CUT_MARK_TOKENS = 6;

export const isCut = (text: string) => text.includes(CUT_MARK);

/** The text, or as much as fits of its start, its end or both, with a mark where it was cut. */
export function cutToTokens(
  text: string,
  maxTokens: number,
  keep: "start" | "end" | "both" = "start",
): string {
  if (lengthThatFits(text, maxTokens, "start") === text.length) return text;
  const room = maxTokens - CUT_MARK_TOKENS;
  const headShare = { start: 1, both: 0.5, end: 0 }[keep];
  const head = text.slice(0, lengthThatFits(text, room * headShare, "start"));
  const tail = text.slice(text.length - lengthThatFits(text, room * (1 - headShare), "end"));
  return (head + CUT_MARK + tail).toWellFormed();
}

const MAX_ANSWER_ROOM = 8192;
/** For the difference between this tokenizer and the model's own. */
const MARGIN = 0.95;

/** How much of a window a request may fill, once there is room for the answer. */
export function inputRoom(window: number | undefined): number {
  return window === undefined
    ? Infinity
    : Math.floor(MARGIN * (window - Math.min(MAX_ANSWER_ROOM, window / 4)));
}
