import { getContestant } from "../contestants/pool.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import type { Db, Write } from "../store/store.ts";
import { selectAttachments } from "./attachments.ts";
import type { Seat } from "./events.ts";
import { appendEvents } from "./events.ts";
import { lockBattle } from "./load.ts";

/** One run of one round. Whatever a worker writes names this, so that a late writer can be refused. */
export interface Run {
  roundId: string;
  arena: Arena;
  run: number;
  number: number;
  seat: Seat | null;
  setId: string | null;
}

export async function seatOf(db: Db, roundId: string): Promise<Seat | null> {
  const seat = await db
    .selectFrom("rounds")
    .innerJoin("sides", "sides.attemptId", "rounds.attemptId")
    .select(["battleId", "side"])
    .where("rounds.id", "=", roundId)
    .executeTakeFirst();
  return seat ?? null;
}

/** Moves a queued round to running. Null if it was stopped or taken in the meantime. */
export async function claimRound(
  write: Write,
  { id: roundId, arena, batch }: { id: string; arena: Arena; batch: string },
  workerId: string,
): Promise<Run | null> {
  const seat = await seatOf(write.db, roundId);
  const startEvent = seat ? (await lockBattle(write, seat.battleId)).lastEvent : 0;
  const claimed = await write.db
    .updateTable("rounds")
    .set({ status: "running", startEvent, workerId })
    .where("id", "=", roundId)
    .where("status", "=", "queued")
    // A round that another worker has run and queued again in the meantime has a new batch, and may not be due.
    .where("batch", "=", batch)
    .returning(["run", "number", "setId", "attemptId"])
    .executeTakeFirst();
  if (!claimed) return null;
  const { attemptId, ...round } = claimed;
  if (arena === "agent")
    await write.db.updateTable("attempts").set({ workerId }).where("id", "=", attemptId).execute();

  const state = { status: "running", failure: null, changes: null } as const;
  if (seat) {
    await appendEvents(write, seat.battleId, [
      { type: "status", side: seat.side, round: round.number, ...state },
    ]);
  }
  return { roundId, arena, ...round, seat };
}

/** All that a worker needs to know to carry out a run. */
export async function loadJob(db: Db, run: Run) {
  const { attemptId, prompt, taskId, contestantId } = await db
    .selectFrom("rounds")
    .innerJoin("attempts", "attempts.id", "rounds.attemptId")
    .select(["attemptId", "prompt", "taskId", "contestantId"])
    .where("rounds.id", "=", run.roundId)
    .executeTakeFirstOrThrow();
  const task = await db.selectFrom("tasks").selectAll().where("id", "=", taskId).executeTakeFirstOrThrow();
  const history = await db
    .selectFrom("rounds")
    .select(["prompt", "text"])
    .where("attemptId", "=", attemptId)
    .where("number", "<", run.number)
    .orderBy("number")
    .execute();
  const attachments = await selectAttachments(db, taskId).select("data").execute();
  return {
    ...run,
    attemptId,
    prompt,
    history,
    task,
    attachments,
    set: run.setId
      ? await db
          .selectFrom("taskSets")
          .select(["id", "budget"])
          .where("id", "=", run.setId)
          .executeTakeFirst()
      : undefined,
    contestant: await getContestant(db, contestantId),
  };
}
export type Job = Awaited<ReturnType<typeof loadJob>>;
