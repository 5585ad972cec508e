// The one pass over the votes that counts all that the columns need, and runs Elo on the way.

import { add, BASE_RATING, POINTS_PER_UNIT } from "./bradley-terry.ts";
import { MIRRORED, OUTCOME_CODES, SCORES } from "./vote.ts";
import type { Selection } from "./vote-columns.ts";

const ELO_K = 4;
export const OUTCOME_COUNT = 4;
/** A side's rounds, as `VoteColumns` caps them. */
export const ROUND_SLOTS = 256;

/** Sums over the votes in which a contestant was measured. */
export const MEASURE = {
  votes: 0,
  failed: 1,
  timedOut: 2,
  seconds: 3,
  timedRounds: 4,
  cost: 5,
  pricedRounds: 6,
  count: 7,
};
/** Counts of the votes that had an earlier one, before a follow-up. */
export const REVISION = { votes: 0, wonBack: 1, lost: 2, count: 3 };

/** Indexed by the contestants' numbers in the columns. */
export interface Tally {
  size: number;
  /** By side A, side B and outcome. The diagonal holds the self-matches. */
  pairs: Float64Array;
  /** By contestant, its rounds and the outcome as it saw it. */
  rounds: Float64Array;
  elo: Float64Array;
  measures: Float64Array;
  revisions: Float64Array;
}

function addMeasures(
  tally: Tally,
  { columns }: Selection,
  contestant: number,
  entry: number,
  rounds: number,
): void {
  const first = contestant * MEASURE.count;
  const seconds = columns.measures.seconds[entry] ?? Number.NaN;
  const cost = columns.measures.cost[entry] ?? Number.NaN;
  add(tally.measures, first + MEASURE.votes, 1);
  add(tally.measures, first + MEASURE.failed, columns.measures.failed[entry] ?? 0);
  add(tally.measures, first + MEASURE.timedOut, columns.measures.timedOut[entry] ?? 0);
  if (!Number.isNaN(seconds)) {
    add(tally.measures, first + MEASURE.seconds, seconds);
    add(tally.measures, first + MEASURE.timedRounds, rounds);
  }
  if (!Number.isNaN(cost)) {
    add(tally.measures, first + MEASURE.cost, cost);
    add(tally.measures, first + MEASURE.pricedRounds, rounds);
  }
}

function addRevision({ revisions }: Tally, contestant: number, gain: number): void {
  add(revisions, contestant * REVISION.count + REVISION.votes, 1);
  if (gain !== 0)
    add(revisions, contestant * REVISION.count + (gain > 0 ? REVISION.wonBack : REVISION.lost), 1);
}

export function tallyVotes(selection: Selection): Tally {
  const { columns, indexes } = selection;
  const { votes } = columns;
  const size = columns.contestants.names.length;
  const tally: Tally = {
    size,
    pairs: new Float64Array(size * size * OUTCOME_COUNT),
    rounds: new Float64Array(size * ROUND_SLOTS * OUTCOME_COUNT),
    elo: new Float64Array(size).fill(BASE_RATING),
    measures: new Float64Array(size * MEASURE.count),
    revisions: new Float64Array(size * REVISION.count),
  };
  const { pairs, rounds, elo } = tally;

  for (let place = 0; place < indexes.length; place++) {
    const index = indexes[place] ?? 0;
    const a = votes.a[index] ?? 0;
    const b = votes.b[index] ?? 0;
    const outcome = votes.outcome[index] ?? 0;
    add(pairs, (a * size + b) * OUTCOME_COUNT + outcome, 1);
    if (a === b) continue;

    const roundsA = votes.roundsA[index] ?? 1;
    const roundsB = votes.roundsB[index] ?? 1;
    add(rounds, (a * ROUND_SLOTS + roundsA) * OUTCOME_COUNT + outcome, 1);
    add(rounds, (b * ROUND_SLOTS + roundsB) * OUTCOME_COUNT + (MIRRORED[outcome] ?? 0), 1);

    // Elo: each side moves by K times its score less 1 / (1 + 10^(gap / 400)).
    const score = SCORES[outcome] ?? 0;
    const change = ELO_K * (score - 1 / (1 + Math.exp(((elo[b] ?? 0) - (elo[a] ?? 0)) / POINTS_PER_UNIT)));
    add(elo, a, change);
    add(elo, b, -change);

    const measured = votes.measured[index] ?? 0;
    if (measured > 0) {
      addMeasures(tally, selection, a, 2 * measured - 2, roundsA);
      addMeasures(tally, selection, b, 2 * measured - 1, roundsB);
    }
    const earlier = votes.earlierOutcome[index] ?? 0;
    if (earlier > 0) {
      const gain = score - (SCORES[earlier - 1] ?? 0);
      addRevision(tally, a, gain);
      addRevision(tally, b, -gain);
    }
  }
  return tally;
}

/** The four counts that start at a place in `pairs` or `rounds`. */
export function outcomesAt(counts: Float64Array, cell: number) {
  const count = (outcome: keyof typeof OUTCOME_CODES) =>
    counts[cell * OUTCOME_COUNT + OUTCOME_CODES[outcome]] ?? 0;
  const [wins, losses, ties, bothBad] = [count("a"), count("b"), count("tie"), count("both_bad")];
  return {
    wins,
    losses,
    ties,
    bothBad,
    votes: wins + losses + ties + bothBad,
    score: wins + (ties + bothBad) / 2,
  };
}
