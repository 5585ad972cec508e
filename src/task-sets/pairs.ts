import { createHash, randomInt } from "node:crypto";
import { disclosureBy } from "../battles/disclosure.ts";
import { audienceOf } from "../battles/vote.ts";
import { isBlameless } from "../protocol/failures.ts";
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

async function tieAutomatically(write: Write, run: Run, rivalIds: string[]): Promise<void> {
  if (rivalIds.length === 0) return;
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
    rivalIds.map((contestantB) => ({ ...shared, contestantA: run.contestantId, contestantB })),
  );
}

/**
 * Pairs an attempt that has just finished with the other contestants' on its task. Identical results tie at once.
 * One that failed through no fault of its own, or that says who made it, is shown to no judge.
 */
export async function pairAttempt(write: Write, attemptId: string): Promise<void> {
  const { db } = write;
  const run = await loadRun(write, attemptId);
  if (isBlameless(run.failure)) return;
  await write.lock(`pairs ${run.taskId}`);

  const result = resultOf(run);
  const namedItself = !run.practice && (await disclosureBy(db, run))?.kind === "statement";
  const check = fromJson(run.timeline)?.findLast((event) => event.type === "check");
  const passed = run.check === null ? null : bit(check?.passed === true);
  await db
    .updateTable("attempts")
    .set({ result, passed, namedItself: bit(namedItself) })
    .where("id", "=", attemptId)
    .execute();
  if (namedItself) return;

  const rivals = await db
    .selectFrom("attempts")
    .select(["id", "contestantId", "result"])
    .where("taskId", "=", run.taskId)
    .where("contestantId", "!=", run.contestantId)
    .where("result", "is not", null)
    .where("namedItself", "=", 0)
    .execute();
  await tieAutomatically(
    write,
    run,
    rivals.filter((rival) => rival.result === result).map(({ contestantId }) => contestantId),
  );
  const pairs = rivals
    .filter((rival) => rival.result !== result)
    .map((rival) => {
      const [a, b] = run.contestantId < rival.contestantId ? [run, rival] : [rival, run];
      return {
        setId: run.setId,
        attemptA: a.id,
        attemptB: b.id,
        contestantA: a.contestantId,
        contestantB: b.contestantId,
        shuffle: randomInt(2 ** 31),
      };
    });
  await insertAll(db, "pairs", pairs);
}
