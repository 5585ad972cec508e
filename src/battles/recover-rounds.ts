import type { Store } from "../store/store.ts";
import { seatOf } from "./claim-round.ts";
import { announceEnd, lockRun, type RoundResult, saveResult } from "./end-round.ts";
import { outputSoFar } from "./events.ts";
import { requeueRound } from "./queue-rounds.ts";

/** A round that has been cut off this often may be what brings the arena down. */
const MAX_INTERRUPTED_RUNS = 60;

/** Queues again the running rounds that nobody runs: those of a worker that is gone, and any that this one has lost track of. */
export async function recoverRounds(
  store: Store,
  own: { workerId: string; roundIds: Set<string> },
): Promise<void> {
  const interrupted = await store.db
    .selectFrom("rounds")
    .innerJoin("attempts", "attempts.id", "rounds.attemptId")
    .innerJoin("tasks", "tasks.id", "attempts.taskId")
    .select(["rounds.id as roundId", "run", "number", "startEvent", "arena", "rounds.setId"])
    .where("status", "=", "running")
    .where(
      "rounds.workerId",
      "not in",
      store.db.selectFrom("workers").select("id").where("id", "!=", own.workerId),
    )
    .execute();

  for (const { startEvent, ...found } of interrupted.filter(({ roundId }) => !own.roundIds.has(roundId))) {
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
      const trouble = isWhole
        ? null
        : ({ failure: "arena_error", detail: "The arena ended during this round." } as const);
      const result: RoundResult = {
        status: isWhole ? "stopped" : "failed",
        trouble,
        output,
        tokens: null,
        cost: null,
        seconds: 0,
      };
      await saveResult(write, run.roundId, result);
      await announceEnd(write, run, result);
    });
  }
}
