// `se-arena/ratings`: the leaderboard's maths, with no server and no I/O.

import { runToEnd } from "./bradley-terry.ts";
import { type ControlledRatings, controlRatings } from "./controlled.ts";
import { type Ratings, rateSelection } from "./rate.ts";
import type { Vote } from "./vote.ts";
import { selectAll, VoteColumns } from "./vote-columns.ts";

export { type RatingsByTask, rateByTask, type TaskVote } from "./by-task.ts";
export type { Coefficient, ControlledRatings } from "./controlled.ts";
export { type PairChance, pairChances } from "./pairing.ts";
export type { RatedContestant, Ratings } from "./rate.ts";
export type { Measures, Vote } from "./vote.ts";
export { VoteColumns };

export interface RateOptions {
  /** Names to list even if they have no votes. */
  contestants?: string[];
}

/** Every leaderboard column but the controlled rating. */
export function rate(votes: Iterable<Vote> | VoteColumns, options: RateOptions = {}): Ratings {
  return rateSelection(selectAll(votes), options.contestants);
}

/** As `rate`, with the pull of the side shown first and of style fitted and taken out of the ratings. */
export function rateControlled(
  votes: Iterable<Vote> | VoteColumns,
  options: RateOptions = {},
): ControlledRatings {
  const selection = selectAll(votes);
  return runToEnd(controlRatings(selection, rateSelection(selection, options.contestants)));
}
