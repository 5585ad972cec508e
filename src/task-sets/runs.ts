// Which runs a set has. Only what is missing is ever queued, so no finished work is repeated.

import { canTake } from "../battles/eligibility.ts";
import type { Contestant } from "../contestants/pool.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { BLAMELESS } from "../protocol/failures.ts";
import { SET_LIMITS, UNFINISHED } from "../protocol/vocabulary.ts";
import { newId } from "../store/ids.ts";
import { insertAll } from "../store/insert-all.ts";
import { fromJson } from "../store/json.ts";
import type { Db, Write } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { selectRuns, selectTasks } from "./load.ts";

export interface Grid {
  contestants: Contestant[];
  repeats: number;
}

export function refuseTooManyRuns(tasks: number, { contestants, repeats }: Grid): void {
  const runs = tasks * contestants.length * repeats;
  if (runs <= SET_LIMITS.runs) return;
  throw new ArenaError(
    400,
    "too_many_runs",
    `That makes ${runs} runs, and a set can have ${SET_LIMITS.runs}. Split it.`,
  );
}

/** The cells of a grid that have no attempt yet. */
async function missingRuns(db: Db, setId: string, { contestants, repeats }: Grid) {
  const tasks = await selectTasks(db, setId).select(["id", "prompt", "needs", "position"]).execute();
  refuseTooManyRuns(tasks.length, { contestants, repeats });
  const known = await selectRuns(db, setId).select(["taskId", "contestantId", "repeat"]).execute();
  const taken = new Set(known.map((run) => [run.taskId, run.contestantId, run.repeat].join()));
  return tasks.flatMap((task) =>
    contestants
      .filter((contestant) => canTake(contestant, fromJson(task.needs)))
      .flatMap((contestant) =>
        Array.from({ length: repeats }, (_, index) => ({ task, contestant, repeat: index + 1 })),
      )
      .filter(({ contestant, repeat }) => !taken.has([task.id, contestant.id, repeat].join())),
  );
}

export async function queueMissingRuns(write: Write, setId: string, grid: Grid): Promise<void> {
  const runs = (await missingRuns(write.db, setId, grid)).map((run) => ({ ...run, attemptId: newId() }));
  const queuedAt = Date.now();
  await insertAll(
    write.db,
    "attempts",
    runs.map(({ attemptId, task, contestant, repeat }) => ({
      id: attemptId,
      taskId: task.id,
      contestantId: contestant.id,
      model: contestant.spec?.model?.id ?? null,
      repeat,
    })),
  );
  // A task's runs go one after another, so that they share its setup and its pairs can be judged early.
  const batchOf = (position: number | null) => `${String(position).padStart(5, "0")}${newId()}`;
  await insertAll(
    write.db,
    "rounds",
    runs.map(({ attemptId, task }) => ({
      id: newId(),
      attemptId,
      setId,
      number: 1,
      prompt: task.prompt,
      batch: batchOf(task.position),
      status: "queued" as const,
      queuedAt,
    })),
  );
  write.publish("queue");
}

/** Queues again what failed through no fault of its contestant, the runs of broken tasks too. */
export async function queueFailedRuns(write: Write, setId: string): Promise<void> {
  const failed = selectRuns(write.db, setId)
    .where("failure", "in", BLAMELESS)
    .where("status", "not in", UNFINISHED);
  await write.db
    .updateTable("tasks")
    .set({ baseline: null })
    .where("id", "in", failed.where("failure", "=", "setup_failed").select("taskId"))
    .execute();
  await write.db
    .updateTable("rounds")
    .set((eb) => ({ status: "queued", retries: 0, run: eb("run", "+", 1) }))
    .where("id", "in", failed.select("rounds.id"))
    .execute();
  write.publish("queue");
}

/** Withdraws the tasks that a set's file no longer has, with their waiting runs, and takes back any that it has again. */
export async function keepOnly({ db }: Write, setId: string, digests: Set<string>): Promise<number> {
  const tasks = await db
    .selectFrom("tasks")
    .select(["id", "digest", "withdrawn"])
    .where("setId", "=", setId)
    .execute();
  const changed = tasks.filter(({ digest, withdrawn }) => digests.has(digest) === (withdrawn === 1));
  for (const { id, withdrawn } of changed) {
    await db
      .updateTable("tasks")
      .set({ withdrawn: bit(!withdrawn) })
      .where("id", "=", id)
      .execute();
    const attempts = db.selectFrom("attempts").select("id").where("taskId", "=", id);
    const waiting = await db
      .deleteFrom("rounds")
      .where("status", "=", "queued")
      .where("attemptId", "in", attempts)
      .returning("attemptId")
      .execute();
    await db
      .deleteFrom("attempts")
      .where("id", "in", ["", ...waiting.map(({ attemptId }) => attemptId)])
      .execute();
  }
  return changed.filter(({ withdrawn }) => !withdrawn).length;
}
