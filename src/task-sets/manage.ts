import { namedIn, type Pool, readyPool } from "../battles/draw.ts";
import type { BattleServices } from "../battles/services.ts";
import { audienceOf } from "../battles/vote.ts";
import { listContestants } from "../contestants/pool.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewTaskSet, SetChange } from "../protocol/task-set.ts";
import { type Arena, labelOf, UNFINISHED } from "../protocol/vocabulary.ts";
import { newId } from "../store/ids.ts";
import { insertAll } from "../store/insert-all.ts";
import type { Db, Store, Write } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { nextVoteRevision } from "../store/vote-revision.ts";
import { contestantIdsIn, HOST, loadSet, selectRuns } from "./load.ts";
import { completeTasks, pinTasks, taskDigest } from "./pin-tasks.ts";
import { keepOnly, queueFailedRuns, queueMissingRuns, refuseTooManyRuns } from "./runs.ts";

async function poolNamed(services: BattleServices, arena: Arena, names: string[] | undefined): Promise<Pool> {
  const ready = await readyPool(services, arena);
  return { ...ready, contestants: [...new Set((names ? namedIn(ready, names) : ready).contestants)] };
}

/** Checks a set as it now stands, in the transaction that has changed it. */
async function refuseInconsistent(db: Db, setId: string, pool: Pool | null): Promise<void> {
  const set = await loadSet(db, HOST, setId);
  const refuse = (code: string, message: string) => new ArenaError(400, code, message);
  const isPrivate = await db
    .selectFrom("tasks")
    .select("id")
    .where("setId", "=", setId)
    .where("private", "=", 1)
    .executeTakeFirst();
  if (isPrivate && set.audience === "voters")
    throw refuse("private_set", "A set with a private or local repository can be judged only by members.");
  if (pool && bit(pool.practice) !== set.practice)
    throw refuse("practice_set", "Scripted and real contestants cannot share a set. Make a new one.");

  const ids = await contestantIdsIn(db, setId);
  const unpriced = (await listContestants(db)).find(
    ({ id, spec }) => ids.includes(id) && !spec?.model?.price,
  );
  if (set.budget !== null && unpriced && !set.practice) {
    throw refuse(
      "missing_price",
      `A budget cannot hold while "${labelOf(unpriced)}" has no price. Give it one, or 0 if it is free.`,
    );
  }
}

async function rolledBack<T>(store: Store, work: (write: Write) => Promise<T>): Promise<T> {
  const results: T[] = [];
  const failure = await store
    .write(async (write) => {
      results.push(await work(write));
      throw new Error("Only a rehearsal.");
    })
    .catch((error: unknown) => error);
  const [result] = results;
  if (result === undefined) throw failure;
  return result;
}

/**
 * Checks a set and fetches what it needs. Nothing is stored or run until `start` is called.
 * With a `source` that an earlier set has, that set carries on, and gets only the tasks and runs that it lacks.
 */
export async function planSet(
  services: BattleServices,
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

/** Pauses or resumes a set, adds contestants or repeats to it, or changes its budget or audience. Runs under way finish. */
export async function changeSet(
  services: BattleServices,
  setId: string,
  { paused, contestants, repeats, budget, audience }: SetChange,
): Promise<void> {
  const { db } = services.store;
  const set = await loadSet(db, HOST, setId);
  const ready = contestants || repeats ? await readyPool(services, set.arena) : null;
  const added = ready && namedIn(ready, contestants ?? []).contestants;

  await services.store.write(async (write) => {
    await write.lock("task sets");
    const state =
      paused === undefined ? set.state : ({ true: "paused", false: "running" } as const)[`${paused}`];
    await write.db.updateTable("taskSets").set({ state, budget, audience }).where("id", "=", setId).execute();
    if (paused === false) await queueFailedRuns(write, setId);
    if (ready) {
      const own = await contestantIdsIn(write.db, setId);
      const { most } = await selectRuns(write.db, setId)
        .select((eb) => eb.fn.max("repeat").as("most"))
        .executeTakeFirstOrThrow();
      const columns = ready.contestants.filter((one) => own.includes(one.id) || added?.includes(one));
      await queueMissingRuns(write, setId, { contestants: columns, repeats: repeats ?? most });
    }
    await refuseInconsistent(write.db, setId, ready);
  });
}

/** Lets a set's votes count on the main leaderboard, or takes them off it. Private tasks' votes stay with members. */
export function setCounts(store: Store, setId: string, counts: boolean): Promise<void> {
  return store.write(async (write) => {
    await write.lock(`set ${setId}`);
    const { practice } = await loadSet(write.db, HOST, setId);
    await write.db
      .updateTable("taskSets")
      .set({ counts: bit(counts) })
      .where("id", "=", setId)
      .execute();
    const revision = await nextVoteRevision(write);
    for (const isPrivate of [0, 1] as const) {
      await write.db
        .updateTable("votes")
        .set({ audience: audienceOf({ private: isPrivate }, { practice, counts: bit(counts) }) })
        .where("setId", "=", setId)
        .where(
          "taskId",
          "in",
          write.db
            .selectFrom("tasks")
            .select("id")
            .where("setId", "=", setId)
            .where("private", "=", isPrivate),
        )
        .execute();
    }
    await write.db
      .updateTable("votes")
      .set({ revision })
      .where("setId", "=", setId)
      .where("finalAt", "is not", null)
      .execute();
  });
}
