import { readinessProblem } from "../agents/readiness.ts";
import type { Queued } from "../battles/queue-rounds.ts";
import type { ArenaServices } from "../battles/services.ts";
import { listContestants } from "../contestants/pool.ts";
import { newId } from "../store/ids.ts";
import { fromJson, toJson } from "../store/json.ts";
import type { Tables } from "../store/tables.ts";

/** Tells the other processes that a worker lives and what it can run, and decides which rounds are for it. */
export function createPresence(services: ArenaServices) {
  const { db } = services.store;
  const id = services.privateWorker ?? newId();
  let state: Tables["workers"]["state"] = services.privateWorker ? "private" : "open";
  let contestants: string[] = [];
  let beat = 0;

  /** Those whose program is installed here, and whose key is set here. */
  async function runnable(): Promise<string[]> {
    const ready = [];
    for (const { id: contestantId, arena, spec } of await listContestants(db)) {
      const lacksSandbox = arena === "agent" && services.sandbox.problem !== null;
      if (spec && !lacksSandbox && (await readinessProblem(services, spec)) === null)
        ready.push(contestantId);
    }
    return ready;
  }

  return {
    id,

    async beat(): Promise<void> {
      if (services.store.kind === "postgres") contestants = await runnable();
      const row = { beat: ++beat, state, contestants: toJson(contestants) };
      await db
        .insertInto("workers")
        .values({ id, ...row })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
        .execute();
    },

    /** A round is for this worker if it can run it, and no other that is taking rounds holds its workspace. */
    takes({ contestantId, holder, holderRuns }: Queued): boolean {
      if (services.privateWorker) return holder === id;
      if (services.workers === "own") return true;
      return (
        contestants.includes(contestantId) && (holder === id || !fromJson(holderRuns)?.includes(contestantId))
      );
    },

    /** Those whose runs in a task set it takes. Null for all. */
    setContestants(): string[] | null {
      if (services.privateWorker) return [];
      return services.workers === "own" ? null : contestants;
    },

    drain(): void {
      state = "draining";
    },

    leave: () => db.deleteFrom("workers").where("id", "=", id).execute(),
  };
}
export type Presence = ReturnType<typeof createPresence>;
