import { createHash, randomInt } from "node:crypto";
import { disclosureBy } from "../battles/disclosure.ts";
import { audienceOf } from "../battles/vote.ts";
import { isBlameless } from "../protocol/failures.ts";
import { hasEnded } from "../protocol/vocabulary.ts";
import { newId } from "../store/ids.ts";
import { insertAll } from "../store/insert-all.ts";
import { fromJson } from "../store/json.ts";
import type { Write } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { nextVoteRevision } from "../store/vote-revision.ts";

function loadRun({ db }: Write, attemptId: string) {
  return db
    .selectFrom("attempts")
    .innerJoin("rounds", "rounds.attemptId", "attempts.id")
    .innerJoin("tasks", "tasks.id", "attempts.taskId")
    .innerJoin("taskSets", "taskSets.id", "tasks.setId")
    .select(["attempts.id", "taskId", "contestantId", "failure", "text", "timeline", "patch", "changes"])
    .select([
      "taskSets.id as setId",
      "counts",
      "practice",
      "tasks.arena",
      "private",
      "category",
      "language",
      "check",
    ])
    .where("attempts.id", "=", attemptId)
    .executeTakeFirstOrThrow();
}
type Run = Awaited<ReturnType<typeof loadRun>>;

/** The same for two attempts with the same patch or, where there is no patch, the same words. */
function resultOf({ patch, changes, text }: Run): string {
  const leftOut = fromJson(changes)?.leftOut.filter(({ reason }) => reason !== "ignored") ?? [];
  // What a patch could not hold may differ.
  return createHash("sha256")
    .update(patch?.length ? patch : text)
    .update(leftOut.length > 0 ? newId() : "")
    .digest("hex");
}

async function tieAutomatically(
  write: Write,
  run: Run,
  ties: { contestantA: string; contestantB: string }[],
): Promise<void> {
  if (ties.length === 0) return;
  const { arena, setId, taskId, category, language } = run;
  const shared = {
    ...({ source: "automatic", outcome: "tie", counted: 1, consented: 1, roundsA: 1, roundsB: 1 } as const),
    ...{ arena, setId, taskId, category, language, castAt: Date.now(), finalAt: Date.now() },
    audience: audienceOf(run, run),
    revision: await nextVoteRevision(write),
  };
  await insertAll(
    write.db,
    "votes",
    ties.map(({ contestantA, contestantB }) => ({ ...shared, contestantA, contestantB })),
  );
}

async function recordResult({ db }: Write, run: Run): Promise<void> {
  const namedItself = !run.practice && (await disclosureBy(db, run))?.kind === "statement";
  const check = fromJson(run.timeline)?.findLast((event) => event.type === "check");
  const passed = run.check === null ? null : bit(check?.passed === true);
  await db
    .updateTable("attempts")
    .set({ result: resultOf(run), passed, namedItself: bit(namedItself) })
    .where("id", "=", run.id)
    .execute();
}

/**
 * Notes how an attempt ended and, if it was the last on its task, pairs the task's attempts. Any sooner, and the
 * grid would tell a judge whose they are. Identical results tie at once. An attempt that failed through no fault of
 * its own, or that says who made it, is shown to no judge.
 */
export async function pairAttempt(write: Write, setId: string, attemptId: string): Promise<void> {
  const { db } = write;
  await write.lock(`set ${setId}`);
  const run = await loadRun(write, attemptId);
  if (!isBlameless(run.failure)) await recordResult(write, run);

  const { taskId } = run;
  const attempts = await db
    .selectFrom("attempts")
    .innerJoin("rounds", "rounds.attemptId", "attempts.id")
    .select(["attempts.id", "contestantId", "result", "namedItself", "paired", "status"])
    .where("taskId", "=", taskId)
    .execute();
  if (!attempts.every(hasEnded)) return;

  const fit = attempts.filter(({ result, namedItself }) => result !== null && !namedItself);
  const meetings = fit.flatMap((a) =>
    fit.filter((b) => a.contestantId < b.contestantId && !(a.paired && b.paired)).map((b) => ({ a, b })),
  );
  const rowsOf = (areIdentical: boolean) =>
    meetings
      .filter(({ a, b }) => (a.result === b.result) === areIdentical)
      .map(({ a, b }) => ({
        setId,
        taskId,
        attemptA: a.id,
        attemptB: b.id,
        contestantA: a.contestantId,
        contestantB: b.contestantId,
        shuffle: randomInt(2 ** 31),
      }));
  await tieAutomatically(write, run, rowsOf(true));
  await insertAll(db, "pairs", rowsOf(false));
  await db
    .updateTable("attempts")
    .set({ paired: 1 })
    .where("taskId", "=", taskId)
    .where("result", "is not", null)
    .execute();
}
