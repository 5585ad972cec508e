import type { Exchange } from "../contestants/round.ts";
import { INSIDE } from "../sandbox/box.ts";

/** Linux allows one argument 128 KiB. */
const MAX_ARGUMENT_BYTES = 100_000;
const PROMPT_FILE = `${INSIDE.arena}/task.md`;

/** Agents take a leading `-` for a flag, `/` for a command, `@` for a file and `!` for a shell line. */
export function asPlainPrompt(prompt: string): string {
  return /^\s*[-/@!]/.test(prompt) ? `Task:\n${prompt}` : prompt;
}

/** The whole conversation as one prompt, for an agent that cannot resume its own. */
export function replayPrompt(history: Exchange[], prompt: string): string {
  if (history.length === 0) return asPlainPrompt(prompt);
  const earlier = history.map((exchange) => `User:\n${exchange.prompt}\n\nYou:\n${exchange.text}`);
  const introduction =
    "This is our conversation so far. The workspace holds the changes that you made in it.";
  return [introduction, ...earlier, `User, now:\n${prompt}`].join("\n\n");
}

/** A prompt too large for an argument goes to a file outside the workspace, and the argument points to it. */
export function asArgument(prompt: string): { argument: string; files: Record<string, string> } {
  if (Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES) return { argument: prompt, files: {} };
  const argument = `Your task is in the file ${PROMPT_FILE} because it is long. Read all of it, then do what it says.`;
  return { argument, files: { [PROMPT_FILE]: prompt } };
}
