import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { hasRole } from "../protocol/vocabulary.ts";
import type { Db } from "../store/store.ts";

/** Whoever runs a command on the arena's own machine. */
export const HOST: Person = { id: "", name: "Host", email: "", role: "admin" };

export function selectVisibleSets(db: Db, viewer: Person) {
  const all = db.selectFrom("taskSets").selectAll();
  return hasRole(viewer.role, "member") ? all : all.where("audience", "=", "voters");
}

export async function loadSet(db: Db, viewer: Person, id: string) {
  const set = await selectVisibleSets(db, viewer).where("id", "=", id).executeTakeFirst();
  if (!set) throw new ArenaError(404, "not_found", "There is no such task set, or it is for members.");
  return set;
}
export type TaskSet = Awaited<ReturnType<typeof loadSet>>;

/** A set's attempts, each with its task and its one round. */
export function selectRuns(db: Db, setId: string) {
  return db
    .selectFrom("tasks")
    .innerJoin("attempts", "attempts.taskId", "tasks.id")
    .innerJoin("rounds", "rounds.attemptId", "attempts.id")
    .where("tasks.setId", "=", setId)
    .where("withdrawn", "=", 0);
}

export async function contestantIdsIn(db: Db, setId: string): Promise<string[]> {
  const rows = await db
    .selectFrom("tasks")
    .innerJoin("attempts", "attempts.taskId", "tasks.id")
    .select("contestantId")
    .distinct()
    .where("setId", "=", setId)
    .execute();
  return rows.map(({ contestantId }) => contestantId);
}

export function selectTasks(db: Db, setId: string) {
  return db.selectFrom("tasks").where("setId", "=", setId).where("withdrawn", "=", 0);
}

/** The pairs that judges can be served. */
export function selectPairs(db: Db, setId: string) {
  return db
    .selectFrom("pairs")
    .where("setId", "=", setId)
    .where((eb) =>
      eb(eb.selectFrom("tasks").select("withdrawn").whereRef("tasks.id", "=", "pairs.taskId"), "=", 0),
    );
}
