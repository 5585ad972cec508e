import { namedIn, type Pool, readyPool } from "../battles/ready-pool.ts";
import type { ArenaServices } from "../battles/services.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewTaskSet } from "../protocol/task-set.ts";
import { type Arena, UNFINISHED } from "../protocol/vocabulary.ts";
import { newId } from "../store/ids.ts";
import { insertAll } from "../store/insert-all.ts";
import type { Db, Store, Write } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { refuseInconsistent } from "./consistency.ts";
import { selectRuns } from "./load.ts";
import { completeTasks, pinTasks, taskDigest } from "./pin-tasks.ts";
import { keepOnly, queueFailedRuns, queueMissingRuns, refuseTooManyRuns } from "./runs.ts";

async function poolNamed(services: ArenaServices, arena: Arena, names: string[] | undefined): Promise<Pool> {
  const ready = await readyPool(services, arena);
  return { ...ready, contestants: [...new Set((names ? namedIn(ready, names) : ready).contestants)] };
}

async function rolledBack<T>(store: Store, work: (write: Write) => Promise<T>): Promise<T> {
  class Rehearsed extends Error {
    readonly result: T;
    constructor(result: T) {
      super("Only a rehearsal.");
      this.result = result;
    }
  }
  return store
    .write(async (write) => {
      throw new Rehearsed(await work(write));
    })
    .catch((error: unknown) => {
      if (error instanceof Rehearsed) return error.result;
      throw error;
    });
}

/**
 * Checks a set and fetches what it needs. Nothing is stored or run until `start` is called.
 * With a `source` that an earlier set has, that set carries on, and gets only the tasks and runs that it lacks.
 */
export async function planSet(
  services: ArenaServices,
  input: NewTaskSet,
  options: { source?: string; onProgress?(done: number, of: number): void } = {},
) {
  const { db } = services.store;
  const { name, arena, repeats, budget, audience } = input;
  const pool = await poolNamed(services, arena, input.contestants);
  const grid = { contestants: pool.contestants, repeats };
  const all = completeTasks(input);
  refuseTooManyRuns(all.length, grid);
  if (pool.contestants.length < 2)
    throw new ArenaError(400, "no_contestants", "A set needs at least two contestants.");

  const { source = null } = options;
  const findEarlier = (some: Db) =>
    some
      .selectFrom("taskSets")
      .select("id")
      .where("source", "=", source ?? "")
      .where("arena", "=", arena)
      .where("practice", "=", bit(pool.practice))
      .executeTakeFirst();
  const tasksIn = (some: Db, setId = "") =>
    some.selectFrom("tasks").select("digest").where("setId", "=", setId).execute();
  const earlier = await findEarlier(db);
  const known = new Set((await tasksIn(db, earlier?.id)).map(({ digest }) => digest));
  const fresh = all.filter((task) => !known.has(taskDigest(task)));
  const rows = await pinTasks(services, pool, fresh, (done) => options.onProgress?.(done, fresh.length));

  async function start(write: Write): Promise<{ setId: string; withdrawn: number }> {
    await write.lock("task sets");
    const setId = (await findEarlier(write.db))?.id ?? newId();
    await write.db
      .insertInto("taskSets")
      .values({
        id: setId,
        name,
        arena,
        source,
        budget,
        audience: audience ?? "members",
        practice: bit(pool.practice),
        state: "running",
        createdAt: Date.now(),
      })
      .onConflict((conflict) =>
        conflict.column("id").doUpdateSet({ name, budget, audience, state: "running" }),
      )
      .execute();

    const stored = await tasksIn(write.db, setId);
    const digests = new Set(stored.map(({ digest }) => digest));
    const placed = rows
      .filter(({ digest }) => !digests.has(digest))
      .map((row, index) => {
        const position = stored.length + index + 1;
        return { ...row, setId, position, key: row.key ?? `task-${position}` };
      });
    await insertAll(write.db, "tasks", placed);
    const withdrawn = await keepOnly(write, setId, new Set(all.map(taskDigest)));
    await queueFailedRuns(write, setId);
    await queueMissingRuns(write, setId, grid);
    await refuseInconsistent(write.db, setId, pool);
    return { setId, withdrawn };
  }

  return {
    tasks: all.length,
    /** Starts the set in a transaction that is rolled back, to find what would be refused, withdrawn or run. */
    rehearse: () =>
      rolledBack(services.store, async (write) => {
        const { setId, withdrawn } = await start(write);
        const toRun = await selectRuns(write.db, setId)
          .select("contestantId")
          .where("status", "in", UNFINISHED)
          .execute();
        return { withdrawn, toRun: toRun.map(({ contestantId }) => contestantId) };
      }),
    start: async () => (await services.store.write(start)).setId,
  };
}
