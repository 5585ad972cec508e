// A contestant's figures that need no opponent's: what follow-ups did for it, how steady it is, what it costs.

import { MEASURE, outcomesAt, REVISION, ROUND_SLOTS, type Tally } from "./tally.ts";

/** What a tie is worth in the efficiency index. A win is 1, and a loss or "both bad" the negative. */
const TIE_VALUE = 0.3;
/** Win rates are given for each number of rounds up to this one, which also takes in all longer battles. */
export const LAST_ROUND_GROUP = 4;

export interface ConversationFigures {
  /** Conversation Efficiency Index: Σ(v/r) / Σ(1/r), for a vote's value v and the rounds r that it took. */
  efficiency: number | null;
  /** Conversation Consistency Index: the share of self-matches voted a tie or both bad. */
  consistency: number | null;
  selfMatches: number;
  byRounds: { rounds: number; votes: number; winRate: number }[];
  /** Votes cast again after a follow-up, and how many of them moved towards or away from the contestant. */
  afterFollowUp: { votes: number; wonBack: number; lost: number };
  failureRate: number | null;
  timeOutRate: number | null;
  secondsPerRound: number | null;
  costPerRound: number | null;
}

const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : null);

function roundFigures(tally: Tally, contestant: number) {
  const groups = Array.from({ length: LAST_ROUND_GROUP }, (_, index) => ({
    rounds: index + 1,
    votes: 0,
    score: 0,
  }));
  let value = 0;
  let weight = 0;
  for (let rounds = 1; rounds < ROUND_SLOTS; rounds++) {
    const { wins, losses, ties, bothBad, votes, score } = outcomesAt(
      tally.rounds,
      rounds * tally.size + contestant,
    );
    const group = groups[Math.min(rounds, LAST_ROUND_GROUP) - 1];
    if (votes === 0 || !group) continue;
    value += (wins - losses + TIE_VALUE * (ties - bothBad)) / rounds;
    weight += votes / rounds;
    group.votes += votes;
    group.score += score;
  }
  const byRounds = groups
    .filter(({ votes }) => votes > 0)
    .map(({ rounds, votes, score }) => ({ rounds, votes, winRate: score / votes }));
  return { efficiency: ratio(value, weight), byRounds };
}

export function conversationFigures(tally: Tally, contestant: number): ConversationFigures {
  const own = outcomesAt(tally.pairs, contestant * tally.size + contestant);
  const measure = (field: keyof typeof MEASURE) =>
    tally.measures[contestant * MEASURE.count + MEASURE[field]] ?? 0;
  const revision = (field: keyof typeof REVISION) =>
    tally.revisions[contestant * REVISION.count + REVISION[field]] ?? 0;
  return {
    ...roundFigures(tally, contestant),
    consistency: ratio(own.ties + own.bothBad, own.votes),
    selfMatches: own.votes,
    afterFollowUp: { votes: revision("votes"), wonBack: revision("wonBack"), lost: revision("lost") },
    failureRate: ratio(measure("failed"), measure("votes")),
    timeOutRate: ratio(measure("timedOut"), measure("votes")),
    secondsPerRound: ratio(measure("seconds"), measure("timedRounds")),
    costPerRound: ratio(measure("cost"), measure("pricedRounds")),
  };
}
