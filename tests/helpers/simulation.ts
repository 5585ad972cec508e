/** Mulberry32: the same numbers from [0, 1) for the same seed. */
export function seeded(seed) {
  let state = seed;
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  random.below = (n) => Math.floor(random() * n);
  random.normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  random.pair = (n) => {
    const first = random.below(n);
    return [first, (first + 1 + random.below(n - 1)) % n];
  };
  return random;
}

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** True ratings that average 1000. */
export function trueRatings(random, count, spread = 100) {
  const points = Array.from({ length: count }, () => spread * random.normal());
  return points.map((value) => 1000 + value - mean(points));
}

/** A vote whose expected score for A is that of a lead of so many points. */
export function outcomeFor(random, lead, tieShare = 0) {
  const p = 1 / (1 + 10 ** (-lead / 400));
  const ties = tieShare * 2 * Math.min(p, 1 - p);
  const draw = random();
  if (draw < ties) return "tie";
  return draw < p + ties / 2 ? "a" : "b";
}

export function simulateVotes(random, ratings, count, tieShare) {
  return Array.from({ length: count }, () => {
    const [a, b] = random.pair(ratings.length);
    return { a: String(a), b: String(b), outcome: outcomeFor(random, ratings[a] - ratings[b], tieShare) };
  });
}
