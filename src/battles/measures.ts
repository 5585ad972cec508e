import type { ChangedFile } from "../protocol/output.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import type { Measures } from "../ratings/vote.ts";
import { fromJson } from "../store/json.ts";
import type { Db } from "../store/store.ts";

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** The counts that the controlled rating controls for. A `#` in a code block is no header. */
export function styleOf(arena: Arena, texts: string[], files: ChangedFile[]): Measures["style"] {
  const length = sum(texts.map((text) => text.length));
  if (arena === "agent") {
    return { linesChanged: sum(files.map((file) => file.additions + file.deletions)), messageLength: length };
  }
  const prose = texts
    .flatMap((text) => text.split(/^ {0,8}(?:```|~~~).*$/m).filter((_, index) => index % 2 === 0))
    .join("\n");
  const count = (pattern: RegExp) => prose.match(pattern)?.length ?? 0;
  return {
    length,
    headers: count(/^#{1,6} /gm),
    listItems: count(/^[ \t]{0,16}(?:[-*+]|\d{1,9}[.)]) /gm),
    boldSpans: count(/\*\*[^*\n]+\*\*/g),
  };
}

/** Measures an attempt over the rounds that the voter had seen. */
export async function measureAttempt(
  db: Db,
  arena: Arena,
  attemptId: string,
  roundsSeen: number,
): Promise<Measures> {
  const rounds = await db
    .selectFrom("rounds")
    .select(["status", "text", "changes", "seconds", "cost"])
    .where("attemptId", "=", attemptId)
    .where("number", "<=", roundsSeen)
    .orderBy("number")
    .execute();
  const files = fromJson(rounds.findLast(({ changes }) => changes !== null)?.changes ?? null)?.files ?? [];
  const costs = rounds.flatMap(({ cost }) => cost ?? []);
  return {
    style: styleOf(
      arena,
      rounds.map(({ text }) => text),
      files,
    ),
    seconds: sum(rounds.map(({ seconds }) => seconds ?? 0)),
    cost: costs.length > 0 ? sum(costs) : null,
    failed: rounds.some(({ status }) => status === "failed"),
    timedOut: rounds.some(({ status }) => status === "timed_out"),
  };
}
