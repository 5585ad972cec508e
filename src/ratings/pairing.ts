import { POINTS_PER_UNIT, sigmoid } from "./bradley-terry.ts";
import { type Estimate, PRIOR_ESTIMATE } from "./standing.ts";

/** This share of draws is uniform, which puts a floor under every pair. */
const UNIFORM_SHARE = 0.2;
/** No contestant is in more than this share of the draws, so voters cannot guess that a newcomer is there. */
const MAX_SHARE = 0.23;
/** In a small pool that cannot hold, and the cap is this many times an even share. */
const SMALL_POOL_FACTOR = 1.5;
const CAP_ITERATIONS = 60;

export interface PairChance {
  /** Indexes into the pool. */
  pair: [number, number];
  probability: number;
}

type Known = Pick<Estimate, "rating" | "ratingLow" | "ratingHigh">;

/**
 * How much one more vote on a pair is expected to shrink the ratings' summed variance: p(1 − p)·(v₁² + v₂²),
 * up to a constant. It is largest for an even match between contestants of whom little is known.
 */
export function expectedGain(one: Known, other: Known): number {
  const p = sigmoid((one.rating - other.rating) / POINTS_PER_UNIT);
  const squaredVariance = ({ ratingLow, ratingHigh }: Known) => (ratingHigh - ratingLow) ** 4;
  return p * (1 - p) * (squaredVariance(one) + squaredVariance(other));
}

/** The chance of drawing each pair from a pool. An undefined entry is a contestant with no votes. */
export function pairChances(pool: (Known | undefined)[]): PairChance[] {
  const known = pool.map((estimate) => estimate ?? PRIOR_ESTIMATE);
  const pairs = known.flatMap((one, i) =>
    known.slice(0, i).map((other, j) => ({ i, j, weight: expectedGain(one, other) })),
  );

  const evenShare = 2 / pool.length;
  const cap = Math.max(MAX_SHARE, SMALL_POOL_FACTOR * evenShare);
  // The cap on a contestant's share of the weighted draws, once its share of the uniform ones is allowed for.
  const weightedCap = (cap - UNIFORM_SHARE * evenShare) / (1 - UNIFORM_SHARE);
  const totalWeight = () => pairs.reduce((sum, { weight }) => sum + weight, 0);

  for (let iteration = 0; iteration < CAP_ITERATIONS && weightedCap < 1; iteration++) {
    const total = totalWeight();
    const shares = pool.map(() => 0);
    for (const { i, j, weight } of pairs) {
      shares[i] = (shares[i] ?? 0) + weight / total;
      shares[j] = (shares[j] ?? 0) + weight / total;
    }
    if (shares.every((share) => share <= weightedCap * 1.001)) break;
    const odds = (share: number) => share / Math.max(1 - share, 1e-9);
    const factors = shares.map((share) => Math.min(1, Math.sqrt(odds(weightedCap) / odds(share))));
    for (const pair of pairs) pair.weight *= (factors[pair.i] ?? 1) * (factors[pair.j] ?? 1);
  }

  const total = totalWeight();
  return pairs.map(({ i, j, weight }) => ({
    pair: [j, i],
    probability: UNIFORM_SHARE / pairs.length + ((1 - UNIFORM_SHARE) * weight) / total,
  }));
}

/** The pair on which a number from [0, 1) falls. */
export function pickPair(chances: PairChance[], random: number): PairChance {
  let passed = 0;
  const picked = chances.find(({ probability }) => {
    passed += probability;
    return random < passed;
  });
  const chance = picked ?? chances.at(-1);
  if (!chance) throw new RangeError("A pair needs two contestants.");
  return chance;
}
