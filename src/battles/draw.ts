import { randomInt } from "node:crypto";
import { requireSandbox } from "../agents/install.ts";
import { readinessProblem } from "../agents/readiness.ts";
import { withoutResting } from "../contestants/health.ts";
import { activePool, type Contestant } from "../contestants/pool.ts";
import { audienceFor } from "../leaderboard/filter.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Arena, Side } from "../protocol/vocabulary.ts";
import { type PairChance, pairChances, pickPair } from "../ratings/pairing.ts";
import type { BattleServices } from "./services.ts";

export interface Pool {
  arena: Arena;
  practice: boolean;
  contestants: Contestant[];
}

export interface Draw {
  sides: Record<Side, Contestant>;
  /** The chance of this pair, whichever way round. */
  probability: number;
}

/** Not `Math.random`, whose next values a voter could work out from past draws. */
const random = () => randomInt(2 ** 47) / 2 ** 47;

/** The active contestants that can run now. Throws, with the cause, if they are too few for a battle. */
export async function readyPool(services: BattleServices, arena: Arena): Promise<Pool> {
  if (arena === "agent") requireSandbox(services.sandbox);
  const { practice, contestants } = await activePool(services.store.db, arena);
  const problems = await Promise.all(contestants.map(({ spec }) => readinessProblem(services, spec)));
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
  const [a, b] = (random() < 0.5 ? pair : pair.toReversed()).map((index) => contestants[index]);
  if (!a || !b) throw new Error("The draw fell outside the pool.");
  return { sides: { a, b }, probability };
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
