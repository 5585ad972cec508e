// Finds voters who keep lifting or sinking one contestant against everyone else's evidence.
//
// For each voter, contestant and direction, the likelihood ratio Π ((1 − q)·p + q·[as wished]) / p compares "gets
// their wish in a share q of votes, and is honest otherwise" with "is honest", where p is the chance of the outcome
// by the other voters' ratings. Ties are left out, since voters differ widely and innocently in how often they tie.

import { fitBradleyTerry, LAMBDA, Observations, runToEnd, sigmoid } from "./bradley-terry.ts";

/** Someone who always gets their wish, and someone who hides among honest votes. Each with its prior weight. */
const RIGGERS = [
  { share: 0.97, weight: 0.85 },
  { share: 0.5, weight: 0.15 },
];
/** The ratio, averaged over a voter's contestants and both directions, past which the voter is a suspect. */
const THRESHOLD = 9;
/** Standard deviations from the others' estimate. */
const GRID = Array.from({ length: 13 }, (_, point) => (point - 6) / 2);

/** Contestants are numbered from 0. A vote with no voter is evidence, and makes no suspect. */
export interface DecisiveVote {
  voter: string | null;
  winner: number;
  loser: number;
}

export interface Suspect {
  voter: string;
  contestant: number;
  wins: number;
  votes: number;
  /** The wins that the other voters' ratings lead one to expect. */
  expected: number;
}

function strengthsFrom(votes: DecisiveVote[], contestants: number) {
  const counts = new Uint32Array(contestants * contestants);
  for (const { winner, loser } of votes)
    counts[winner * contestants + loser] = (counts[winner * contestants + loser] ?? 0) + 1;
  const pairs = [...counts.entries()]
    .filter(([, wins]) => wins > 0)
    .map(([cell, wins]) => ({ winner: Math.floor(cell / contestants), loser: cell % contestants, wins }));

  const data = new Observations({ contestants, termCount: 0, capacity: pairs.length });
  for (const { winner, loser, wins } of pairs) data.add(winner, loser, wins, 0, 0);
  const theta = runToEnd(fitBradleyTerry(data)).values;
  const information = theta.map(() => LAMBDA);
  for (const { winner, loser, wins } of pairs) {
    const p = sigmoid((theta[winner] ?? 0) - (theta[loser] ?? 0));
    for (const one of [winner, loser]) information[one] = (information[one] ?? 0) + wins * p * (1 - p);
  }
  return { theta, information };
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function logSumExp(logs: number[]): number {
  const largest = Math.max(...logs);
  return largest + Math.log(sum(logs.map((value) => Math.exp(value - largest))));
}

/** How one voter treated one contestant, and how much better rigging explains that than honesty does. */
function weigh(
  own: DecisiveVote[],
  contestant: number,
  { theta, information }: ReturnType<typeof strengthsFrom>,
) {
  const games = own.flatMap(({ winner, loser }) => {
    if (winner !== contestant && loser !== contestant) return [];
    const won = winner === contestant;
    return { won, margin: (theta[contestant] ?? 0) - (theta[won ? loser : winner] ?? 0) };
  });
  // One Newton step takes this voter's own pull out of the contestant's strength.
  const residual = sum(games.map(({ won, margin }) => Number(won) - sigmoid(margin)));
  const others =
    (information[contestant] ?? 0) - sum(games.map(({ margin }) => sigmoid(margin) * sigmoid(-margin)));
  const pull = residual / Math.max(others, LAMBDA);
  const doubt = Math.sqrt(1 / Math.max(others, LAMBDA));

  // Each account is averaged over the strengths that the others' votes allow, so that someone who casts most of
  // a contestant's votes is not taken for a rigger.
  const chancesAt = GRID.map((z) =>
    games.map(({ won, margin }) => sigmoid((won ? 1 : -1) * (margin - pull + z * doubt))),
  );
  const logLikelihood = (share: number, wish: boolean) =>
    logSumExp(
      chancesAt.map((chances, point) =>
        chances.reduce(
          (total, p, game) => total + Math.log((1 - share) * p + (games[game]?.won === wish ? share : 0)),
          -((GRID[point] ?? 0) ** 2) / 2,
        ),
      ),
    );
  const honest = logLikelihood(0, true);
  const wish = residual > 0;
  const ratio = sum(
    RIGGERS.map(({ share, weight }) => (weight / 2) * Math.exp(logLikelihood(share, wish) - honest)),
  );
  const wins = games.filter(({ won }) => won).length;
  return {
    contestant,
    ratio,
    wins,
    votes: games.length,
    expected: sum(games.map(({ margin }) => sigmoid(margin - pull))),
  };
}

/** Each suspect, with the contestant that the evidence points to most. Pass `only` to look at some voters alone. */
export function findSuspects(votes: DecisiveVote[], contestants: number, only?: Set<string>): Suspect[] {
  if (votes.length === 0) return [];
  const strengths = strengthsFrom(votes, contestants);
  const byVoter = new Map<string, DecisiveVote[]>();
  for (const vote of votes) {
    if (vote.voter === null || only?.has(vote.voter) === false) continue;
    const own = byVoter.get(vote.voter) ?? [];
    own.push(vote);
    byVoter.set(vote.voter, own);
  }

  return [...byVoter].flatMap(([voter, own]) => {
    const met = [...new Set(own.flatMap(({ winner, loser }) => [winner, loser]))];
    const findings = met.map((contestant) => weigh(own, contestant, strengths));
    const [worst] = findings.sort((one, other) => other.ratio - one.ratio);
    if (!worst || sum(findings.map(({ ratio }) => ratio)) / met.length < THRESHOLD) return [];
    const { ratio, ...finding } = worst;
    return { voter, ...finding };
  });
}
