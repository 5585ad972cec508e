import { randomInt } from "node:crypto";
import { requireSandbox } from "../agents/install.ts";
import { readinessProblem } from "../agents/readiness.ts";
import { withoutResting } from "../contestants/health.ts";
import { activePool, type Contestant } from "../contestants/pool.ts";
import { audienceFor } from "../leaderboard/filter.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Arena, Side } from "../protocol/vocabulary.ts";
import { labelOf } from "../protocol/vocabulary.ts";
import { type PairChance, pairChances, pickPair } from "../ratings/pairing.ts";
import { fromJson } from "../store/json.ts";
import type { BattleServices } from "./services.ts";

export interface Pool {
  arena: Arena;
  practice: boolean;
  contestants: Contestant[];
}

export interface Draw {
  sides: Record<Side, Contestant>;
  /** The chance of this pair, whichever way round. Null for a pair that was chosen. */
  probability: number | null;
}

/** Not `Math.random`, whose next values a voter could work out from past draws. */
export const random = () => randomInt(2 ** 47) / 2 ** 47;

/** For each contestant, why it cannot run now, or null. With workers elsewhere, an agent is ready if one of them has it. */
export async function problemsOf(
  services: BattleServices,
  contestants: Contestant[],
): Promise<(string | null)[]> {
  const workers =
    services.workers === "own"
      ? null
      : await services.store.db
          .selectFrom("workers")
          .select("contestants")
          .where("state", "=", "open")
          .execute();
  return Promise.all(
    contestants.map(async ({ id, arena, spec }) => {
      if (!workers || arena === "chat") return readinessProblem(services, spec);
      return workers.some((worker) => fromJson(worker.contestants).includes(id))
        ? null
        : "No running worker has this agent and a sandbox.";
    }),
  );
}

/** The active contestants that can run now. Throws, with the cause, if they are too few for a battle. */
export async function readyPool(services: BattleServices, arena: Arena): Promise<Pool> {
  const { practice, contestants } = await activePool(services.store.db, arena);
  const problems = await problemsOf(services, contestants);
  if (arena === "agent" && services.workers === "own") requireSandbox(services.sandbox);
  const ready = contestants.filter((_, index) => problems[index] === null);
  if (ready.length >= 2) return { arena, practice, contestants: ready };
  throw new ArenaError(
    503,
    "no_contestants",
    `Fewer than two contestants are ready. ${problems.find(Boolean) ?? ""}`.trim(),
  );
}

/** Rule 1: draws a pair, favouring those that would tell us most, and shuffles its sides. */
export async function drawPair({ config, leaderboard, store }: BattleServices, pool: Pool): Promise<Draw> {
  const { arena, practice } = pool;
  const contestants = await withoutResting(store.db, pool.contestants);
  const selfMatchShare = practice ? 0 : config.selfMatchShare;
  const board = await leaderboard.board({ arena, audience: audienceFor({ practice, isMember: true }) });
  const estimates = contestants.map(({ id }) => board.contestants.find((row) => row.id === id));

  const pairs = pairChances(estimates).map((chance) => ({
    ...chance,
    probability: chance.probability * (1 - selfMatchShare),
  }));
  const selfMatches = contestants.map(
    (_, index): PairChance => ({ pair: [index, index], probability: selfMatchShare / contestants.length }),
  );
  const { pair, probability } = pickPair([...selfMatches, ...pairs], random());
  return { sides: shuffled(pair.map((index) => contestants[index])), probability };
}

export function shuffled<T>(pair: (T | undefined)[]): Record<Side, T> {
  const [a, b] = random() < 0.5 ? pair : pair.toReversed();
  if (a === undefined || b === undefined) throw new Error("A battle needs two sides.");
  return { a, b };
}

/** A chosen pair is still blind as to which side is which. */
export const choosePair = ({ contestants }: Pool): Draw => ({
  sides: shuffled(contestants),
  probability: null,
});

/** The contestants that someone names: by id, by label or, where that is enough, by name alone. */
export function namedIn(pool: Pool, names: string[]): Pool {
  const contestants = names.map((name) => {
    const goesBy = (text: string) => text.toLowerCase() === name.trim().toLowerCase();
    const exact = pool.contestants.filter((one) => one.id === name || goesBy(labelOf(one)));
    const [found, other] = exact.length > 0 ? exact : pool.contestants.filter((one) => goesBy(one.name));
    if (found && !other) return found;
    const known = pool.contestants.map((one) => `"${labelOf(one)}"`).join(", ");
    throw new ArenaError(
      400,
      "unknown_contestant",
      `"${name}" is not one of the ${pool.arena} arena's ready contestants: ${known}.`,
    );
  });
  return { ...pool, contestants };
}

/** The pool in a random order, for replacing a side whose provider has failed. */
export async function substitutes(services: BattleServices, arena: Arena): Promise<Contestant[]> {
  const pool = await readyPool(services, arena).catch((error: unknown) => {
    if (error instanceof ArenaError) return null;
    throw error;
  });
  const keyed = (pool && !pool.practice ? await withoutResting(services.store.db, pool.contestants) : []).map(
    (contestant) => ({
      contestant,
      key: random(),
    }),
  );
  return keyed.sort((one, other) => one.key - other.key).map(({ contestant }) => contestant);
}
