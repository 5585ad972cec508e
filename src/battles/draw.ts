import { randomInt } from "node:crypto";
import { withoutResting } from "../contestants/health.ts";
import type { Contestant } from "../contestants/pool.ts";
import { audienceFor } from "../leaderboard/filter.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Arena, Side } from "../protocol/vocabulary.ts";
import { type PairChance, pairChances, pickPair } from "../ratings/pairing.ts";
import { type Pool, readyPool } from "./ready-pool.ts";
import type { ArenaServices } from "./services.ts";

export interface Draw {
  sides: Record<Side, Contestant>;
  /** The chance of this pair, whichever way round. Null for a pair that was chosen. */
  probability: number | null;
}

/** Not `Math.random`, whose next values a voter could work out from past draws. */
export const random = () => randomInt(2 ** 47) / 2 ** 47;

/** Rule 1: draws a pair, favouring those that would tell us most, and shuffles its sides. */
export async function drawPair({ config, leaderboard, store }: ArenaServices, pool: Pool): Promise<Draw> {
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

/** The pool in a random order, for replacing a side whose provider has failed. */
export async function substitutes(services: ArenaServices, arena: Arena): Promise<Contestant[]> {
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
