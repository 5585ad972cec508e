import { expect, test } from "vitest";
import { mean, outcomeFor, seeded, simulateVotes, trueRatings } from "../../tests/helpers/simulation.ts";
import { fitBradleyTerry, runToEnd } from "./bradley-terry.ts";
import { pairChances, rate, rateControlled, VoteColumns } from "./index.ts";
import { meetingsOf } from "./meetings.ts";
import { pickPair } from "./pairing.ts";
import { estimateOf, marginIn, PRIOR_ESTIMATE } from "./standing.ts";
import { tallyVotes } from "./tally.ts";
import { selectAll } from "./vote-columns.ts";

const byNumber = ({ contestants }) =>
  contestants.toSorted((one, other) => Number(one.name) - Number(other.name));
const covers = (row, truth) => row.ratingLow <= truth && truth <= row.ratingHigh;

test.each([
  { contestants: 10, votes: 400, ties: 0 },
  { contestants: 10, votes: 2000, ties: 0.4 },
  { contestants: 30, votes: 3000, ties: 0.2 },
])("intervals cover the truth 93 to 97% of the time: %o", ({ contestants, votes, ties }) => {
  const random = seeded(1);
  const hits = Array.from({ length: 6000 / contestants }).flatMap(() => {
    const truth = trueRatings(random, contestants);
    return byNumber(rate(simulateVotes(random, truth, votes, ties))).map((row, i) =>
      Number(covers(row, truth[i])),
    );
  });
  console.log({ covered: mean(hits) });
  expect(mean(hits)).toBeGreaterThanOrEqual(0.93);
  expect(mean(hits)).toBeLessThanOrEqual(0.97);
});

test("the controlled rating recovers a planted length bias and side bias, and removes both", () => {
  const random = seeded(2);
  const truth = trueRatings(random, 8);
  const wordiness = truth.map((_, i) => (i % 2 === 0 ? 3000 : 1000));
  const contrasts = [];
  const votes = Array.from({ length: 60_000 }, () => {
    // Contestant 1 is shown first far more often than not, so the side bias would flatter it.
    const pair = random.pair(truth.length);
    const [a, b] = pair[1] === 1 && random() < 0.8 ? pair.reverse() : pair;
    const [lengthA, lengthB] = [a, b].map((i) => wordiness[i] * Math.exp(0.5 * random.normal()));
    const contrast = (lengthA - lengthB) / (lengthA + lengthB + 1);
    contrasts.push(contrast);
    const measures = {
      a: { style: { length: lengthA, headers: random.below(4) } },
      b: { style: { length: lengthB, headers: random.below(4) } },
    };
    return {
      a: String(a),
      b: String(b),
      outcome: outcomeFor(random, truth[a] - truth[b] + 60 + 200 * contrast),
      measures,
    };
  });

  const worstError = (ratings) =>
    Math.max(...byNumber(ratings).map((row, i) => Math.abs(row.rating - truth[i])));
  const controlled = rateControlled(votes);
  const points = Object.fromEntries(
    controlled.coefficients.map((coefficient) => [coefficient.name, coefficient.points]),
  );
  const deviation = Math.sqrt(mean(contrasts.map((contrast) => contrast ** 2)) - mean(contrasts) ** 2);
  expect(Math.abs(points.length - 200 * deviation)).toBeLessThan(6);
  expect(Math.abs(points.shownFirst - 60 - 200 * mean(contrasts))).toBeLessThan(5);
  expect(Math.abs(points.headers)).toBeLessThan(5);
  expect(worstError(rate(votes))).toBeGreaterThan(40);
  expect(worstError(controlled)).toBeLessThan(10);
});

test("planted category specialists are found as communities, with what they are good at", () => {
  const random = seeded(3);
  const categories = ["debugging", "design", "testing"];
  const truth = trueRatings(random, 18);
  const votes = Array.from({ length: 12_000 }, () => {
    const [a, b] = random.pair(truth.length);
    const kind = random.below(3);
    const strength = (i) => truth[i] + (i % 3 === kind ? 150 : 0);
    return {
      a: String(a),
      b: String(b),
      category: categories[kind],
      outcome: outcomeFor(random, strength(a) - strength(b)),
    };
  });

  const ratings = rate(votes);
  expect(ratings.communities.strengths).toHaveLength(3);
  expect(byNumber(ratings).map((row) => ratings.communities.strengths[row.community])).toEqual(
    truth.map((_, i) => [categories[i % 3]]),
  );
  expect(ratings.contestants.reduce((sum, row) => sum + row.modularity, 0)).toBeCloseTo(
    ratings.communities.modularity,
    12,
  );
  expect(ratings.communities.modularity).toBeCloseTo(2 / 3, 1);
});

/** Battles in all until a newcomer to a settled pool of 30 is known to ±50 points. */
function admitNewcomer(seed, isUniform) {
  const random = seeded(seed);
  const truth = trueRatings(random, 31);
  const columns = new VoteColumns();
  for (const vote of simulateVotes(random, truth.slice(0, 30), 9000)) columns.add(vote);

  for (let battles = 0, own = 0, tally; ; ) {
    tally = tallyVotes(selectAll(columns), tally);
    const rows = estimatesFrom(tally, columns.contestants.names);
    if (rows[30].ratingHigh - rows[30].rating <= 50) {
      return { battles, own, errors: rows.map((row, i) => row.rating - truth[i]) };
    }
    const chances = pairChances(rows);
    for (const end = battles + (isUniform ? 60 : 20); battles < end; battles++) {
      const [a, b] = isUniform ? random.pair(31) : pickPair(chances, random()).pair;
      columns.add({ a: String(a), b: String(b), outcome: outcomeFor(random, truth[a] - truth[b]) });
      own += Number(a === 30 || b === 30);
    }
  }
}

/** The ratings of `rate` without its other columns, which would take most of this simulation's time. */
function estimatesFrom(tally, names) {
  const { members, observations } = meetingsOf(tally, names);
  const fit = runToEnd(fitBradleyTerry(observations));
  const rows = Array(31).fill(PRIOR_ESTIMATE);
  for (const [i, member] of members.entries())
    rows[Number(names[member])] = estimateOf(fit.values[i], marginIn(fit, i));
  return rows;
}

test("a newcomer settles in a third of the battles that uniform drawing needs, in at most a quarter of them, with no bias", () => {
  const seeds = Array.from({ length: 100 }, (_, n) => 100 + n);
  const drawn = seeds.map((seed) => admitNewcomer(seed, false));
  const uniform = seeds.slice(0, 30).map((seed) => admitNewcomer(seed, true));
  const battles = (runs) => mean(runs.map((run) => run.battles));

  const share = mean(drawn.map((run) => run.own)) / battles(drawn);
  const error = mean(drawn.map((run) => run.errors[30]));
  console.log({ drawn: battles(drawn), uniform: battles(uniform), share, error });
  expect(battles(drawn)).toBeLessThanOrEqual(battles(uniform) / 3);
  expect(share).toBeLessThanOrEqual(0.25);
  // Each error has a deviation of 25.5 points, so this is two standard errors of their mean.
  expect(Math.abs(error)).toBeLessThan(5.1);
});
