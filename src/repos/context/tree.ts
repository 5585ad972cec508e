import { countTokens } from "../../contestants/tokens.ts";

/** A line for each folder down to a depth, with its files' names or, past that, only how many there are. */
function outline(paths: string[], depth: number, withNames: boolean): string {
  const folders = new Map<string, { names: string[]; unnamed: number }>();
  for (const path of paths) {
    const segments = path.split("/");
    const folder = `${segments.slice(0, -1).slice(0, depth).join("/") || "."}/`;
    const entry = folders.get(folder) ?? { names: [], unnamed: 0 };
    if (segments.length === 1 || (withNames && segments.length <= depth + 1)) {
      entry.names.push(segments.at(-1) ?? "");
    } else entry.unnamed += 1;
    folders.set(folder, entry);
  }
  const lines = [...folders].map(([folder, { names, unnamed }]) =>
    [folder, ...names, unnamed > 0 ? `(${unnamed} files)` : ""].join(" ").trim(),
  );
  return lines.sort().join("\n");
}

/** The most detailed outline of the files that fits. */
export function describeTree(paths: string[], maxTokens: number): { text: string; isWhole: boolean } {
  const fits = (text: string) => text.length < 6 * maxTokens && countTokens(text) <= maxTokens;
  const whole = paths.length < maxTokens ? outline(paths, Infinity, true) : null;
  if (whole !== null && fits(whole)) return { text: whole, isWhole: true };

  let text = outline(paths, 1, false);
  for (let depth = 2; depth <= 6; depth++) {
    const deeper = outline(paths, depth, false);
    if (deeper === text || !fits(deeper)) break;
    text = deeper;
  }
  return { text, isWhole: false };
}
