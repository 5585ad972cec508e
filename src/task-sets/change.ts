import { namedIn, readyPool } from "../battles/ready-pool.ts";
import type { ArenaServices } from "../battles/services.ts";
import { audienceOf } from "../battles/vote.ts";
import type { SetChange } from "../protocol/task-set.ts";
import type { Store } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { nextVoteRevision } from "../store/vote-revision.ts";
import { refuseInconsistent } from "./consistency.ts";
import { contestantIdsIn, HOST, loadSet, selectRuns } from "./load.ts";
import { queueFailedRuns, queueMissingRuns } from "./runs.ts";

/** Pauses or resumes a set, adds contestants or repeats to it, or changes its budget or audience. Runs under way finish. */
export async function changeSet(
  services: ArenaServices,
  setId: string,
  { paused, contestants, repeats, budget, audience }: SetChange,
): Promise<void> {
  const { db } = services.store;
  const set = await loadSet(db, HOST, setId);
  const ready = contestants || repeats ? await readyPool(services, set.arena) : null;
  const added = ready && namedIn(ready, contestants ?? []).contestants;

  await services.store.write(async (write) => {
    await write.lock("task sets");
    const row = write.db.updateTable("taskSets").where("id", "=", setId);
    if (paused !== undefined) await row.set({ state: paused ? "paused" : "running" }).execute();
    if (budget !== undefined || audience) await row.set({ budget, audience }).execute();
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
