import { fromJson } from "../store/json.ts";
import type { Store } from "../store/store.ts";
import { claimRound, seatOf } from "./claim-round.ts";
import {
  announceEnd,
  arenaFailure,
  lockRun,
  type OnEnded,
  type RoundResult,
  saveResult,
} from "./end-round.ts";
import { outputSoFar } from "./events.ts";
import { requeueRound, selectQueued } from "./queue-rounds.ts";

/** A round that has been cut off this often may be what brings the arena down. */
const MAX_INTERRUPTED_RUNS = 60;
const STRANDED_AFTER_MS = 120_000;

/** Queues again the running rounds that nobody runs: those of a worker that is gone, and any that this one has lost track of. */
export async function recoverRounds(
  store: Store,
  own: { workerId: string; roundIds: Set<string> },
  onEnded: OnEnded,
): Promise<void> {
  const interrupted = await store.db
    .selectFrom("rounds")
    .innerJoin("attempts", "attempts.id", "rounds.attemptId")
    .innerJoin("tasks", "tasks.id", "attempts.taskId")
    .select(["rounds.id as roundId", "run", "number", "startEvent", "arena", "rounds.setId"])
    .where("status", "=", "running")
    .where("rounds.id", "not in", ["", ...own.roundIds])
    .where(
      "rounds.workerId",
      "not in",
      store.db.selectFrom("workers").select("id").where("id", "!=", own.workerId),
    )
    .execute();

  for (const { startEvent, ...found } of interrupted) {
    await store.write(async (write) => {
      const run = { ...found, seat: await seatOf(write.db, found.roundId) };
      const output = run.seat
        ? await outputSoFar(write.db, run.arena, run.seat, startEvent)
        : { text: "", timeline: [] };
      const round = await lockRun(write, run, output);
      if (!round) return;
      if (!round.stopRequested && run.run < MAX_INTERRUPTED_RUNS) {
        return requeueRound(write, { id: run.roundId, seat: run.seat }, { retries: round.retries });
      }
      // A model's text so far is all there was. An agent's edits were lost with its sandbox.
      const isWhole = round.stopRequested && run.arena === "chat";
      const failure = { ...arenaFailure("The arena ended during this round."), output };
      const result: RoundResult = isWhole ? { ...failure, status: "stopped", trouble: null } : failure;
      await saveResult(write, run.roundId, result);
      await announceEnd(write, run, result);
      await onEnded(write, { setId: run.setId, attemptId: round.attemptId });
    });
  }
}

/** Fails the live rounds that have waited long for a contestant which no worker can run, so that their battles can go on. */
export async function failStrandedRounds(store: Store, workerId: string, now = Date.now()): Promise<void> {
  // The one worker of a SQLite arena takes every round.
  if (store.kind === "sqlite") return;
  const waiting = await selectQueued(store.db)
    .where("queuedAt", "<", now - STRANDED_AFTER_MS)
    .execute();
  const workers = await store.db.selectFrom("workers").select("contestants").execute();
  const runnable = new Set(workers.flatMap(({ contestants }) => fromJson(contestants)));
  for (const round of waiting.filter(({ contestantId }) => !runnable.has(contestantId))) {
    await store.write(async (write) => {
      const run = await claimRound(write, round, workerId);
      if (!run) return;
      const result = arenaFailure("No worker has this contestant's program and its provider's key.");
      await saveResult(write, run.roundId, result);
      await announceEnd(write, run, result);
    });
  }
}
