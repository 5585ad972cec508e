import type { Contestant } from "../contestants/pool.ts";
import { newId } from "../store/ids.ts";
import type { Db, Write } from "../store/store.ts";
import { appendEvents, type Seat } from "./events.ts";

export async function addAttempt(
  { db }: Write,
  taskId: string,
  contestant: Contestant,
  workerId?: string,
): Promise<string> {
  const id = newId();
  const model = contestant.spec?.model?.id ?? null;
  await db
    .insertInto("attempts")
    .values({ id, taskId, contestantId: contestant.id, model, workerId })
    .execute();
  return id;
}

async function announce(
  write: Write,
  seat: Seat | null,
  { number, prompt }: { number: number; prompt: string },
) {
  if (seat) {
    await appendEvents(write, seat.battleId, [{ type: "round", side: seat.side, round: number, prompt }]);
  }
  write.publish("queue");
}

/** Queues one prompt for several attempts. The rounds start together, so no side has a head start. */
export async function queueRounds(
  write: Write,
  prompt: string,
  targets: { attemptId: string; number: number; seat: Seat | null }[],
): Promise<void> {
  const shared = { prompt, batch: newId(), status: "queued", queuedAt: Date.now() } as const;
  for (const { attemptId, number, seat } of targets) {
    await write.db
      .insertInto("rounds")
      .values({ id: newId(), attemptId, number, ...shared })
      .execute();
    await announce(write, seat, { number, prompt });
  }
}

/** Queues a round again under a new run number, with its output reset. Its failure stands until the new run ends. */
export async function requeueRound(
  write: Write,
  round: { id: string; seat: Seat | null },
  options: { retries: number; delayMs?: number },
): Promise<void> {
  const reset = {
    text: "",
    timeline: null,
    patch: null,
    changes: null,
    seconds: null,
  };
  const queued = await write.db
    .updateTable("rounds")
    .set((eb) => ({ ...reset, status: "queued", stopRequested: 0, batch: newId(), run: eb("run", "+", 1) }))
    .set({ retries: options.retries, workerId: null })
    // Without a delay it keeps its place in line.
    .set({ queuedAt: options.delayMs === undefined ? undefined : Date.now() + options.delayMs })
    .where("id", "=", round.id)
    .returning(["number", "prompt"])
    .executeTakeFirstOrThrow();
  await announce(write, round.seat, queued);
}

/** The rounds that are due to run, in the order in which they will: a task set's, or those that someone is waiting for. */
export function selectQueued(db: Db, setId: string | null = null) {
  return db
    .selectFrom("rounds")
    .innerJoin("attempts", "attempts.id", "rounds.attemptId")
    .innerJoin("tasks", "tasks.id", "attempts.taskId")
    .leftJoin("workers", (join) =>
      join.onRef("workers.id", "=", "attempts.workerId").on("workers.state", "!=", "draining"),
    )
    .select(["rounds.id", "rounds.batch", "tasks.arena", "attempts.contestantId"])
    .select(["workers.id as holder", "workers.contestants as holderRuns"])
    .where("rounds.status", "=", "queued")
    .where("rounds.setId", setId ? "=" : "is", setId)
    .where("rounds.queuedAt", "<=", Date.now())
    .orderBy("rounds.queuedAt")
    .orderBy("rounds.batch");
}
export type Queued = Awaited<ReturnType<ReturnType<typeof selectQueued>["execute"]>>[number];
