// A worker is alive for as long as it has a row. Nobody compares clocks: a worker is dead once another has seen
// its beat stand still for a while, by that one's own clock, and with the database answering throughout.

import { readinessProblem } from "../agents/readiness.ts";
import type { BattleServices } from "../battles/services.ts";
import { listContestants } from "../contestants/pool.ts";
import { newId } from "../store/ids.ts";
import { fromJson, toJson } from "../store/json.ts";
import { bit } from "../store/tables.ts";

export const BEAT_MS = 2000;
const DEAD_AFTER_MS = 12_000;

export function createPresence(services: BattleServices) {
  const { db } = services.store;
  const id = newId();
  const state = { isDraining: false, contestants: new Set<string>(), others: new Map<string, string[]>() };
  let seen = new Map<string, { beat: number; since: number }>();
  let beat = 0;

  /** Those whose program is installed here, and whose key is set here. */
  async function runnable() {
    const ready = [];
    for (const contestant of await listContestants(db)) {
      const lacksSandbox = contestant.arena === "agent" && services.sandbox.problem !== null;
      if (contestant.spec && !lacksSandbox && (await readinessProblem(services, contestant.spec)) === null)
        ready.push(contestant);
    }
    return ready;
  }

  async function announce(): Promise<void> {
    const ready = services.workers === "shared" ? await runnable() : [];
    state.contestants = new Set(ready.map((contestant) => contestant.id));
    const agents = ready.filter(({ arena }) => arena === "agent").map((contestant) => contestant.id);
    const row = { beat: ++beat, draining: bit(state.isDraining), agents: toJson(agents) };
    await db
      .insertInto("workers")
      .values({ id, ...row })
      .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
      .execute();
  }

  async function buryTheDead(): Promise<void> {
    const others = await db.selectFrom("workers").selectAll().where("id", "!=", id).execute();
    const now = performance.now();
    seen = new Map(
      others.map((other) => {
        const before = seen.get(other.id);
        return [other.id, before?.beat === other.beat ? before : { beat: other.beat, since: now }];
      }),
    );
    state.others = new Map(
      others.filter(({ draining }) => !draining).map((other) => [other.id, fromJson(other.agents)]),
    );
    for (const [otherId, { beat: last, since }] of seen) {
      if (services.workers === "shared" && now - since < DEAD_AFTER_MS) continue;
      await db.deleteFrom("workers").where("id", "=", otherId).where("beat", "=", last).execute();
      state.others.delete(otherId);
      services.store.bus.publish("queue");
    }
  }

  return {
    id,

    async beat(): Promise<void> {
      try {
        await announce();
        await buryTheDead();
      } catch (error) {
        // The others could not beat either.
        seen.clear();
        throw error;
      }
    },

    /** A round is for this worker if it can run it, and no other that is taking rounds holds its workspace. */
    takes({ contestantId, holder }: { contestantId: string; holder: string | null }): boolean {
      if (services.workers === "own") return true;
      return state.contestants.has(contestantId) && !state.others.get(holder ?? "")?.includes(contestantId);
    },

    /** Null if it takes any. */
    contestants: () => (services.workers === "own" ? null : [...state.contestants]),

    drain(): void {
      state.isDraining = true;
    },

    leave: () => db.deleteFrom("workers").where("id", "=", id).execute(),
  };
}
export type Presence = ReturnType<typeof createPresence>;
