import { distinctLabels } from "../contestants/labels.ts";
import type { Rigger } from "../moderation/scheduled-review.ts";
import { type DecisiveVote, findSuspects } from "../ratings/rigging.ts";
import { OUTCOME_CODES } from "../ratings/vote.ts";
import { AUDIENCE, type Book, type Ledger } from "./ledger.ts";

function decisiveVotes({ columns, flags, indexesByVoter }: Book): DecisiveVote[] {
  const voters = new Map(
    [...indexesByVoter].flatMap(([voter, indexes]) => [...indexes].map((index) => [index, voter] as const)),
  );
  const { a, b, outcome } = columns.votes;
  const votes = [];
  for (let index = 0; index < columns.length; index++) {
    const [one = 0, other = 0] = [a[index], b[index]];
    const counts = (flags[index] ?? 0) & (AUDIENCE.public | AUDIENCE.members);
    if (!counts || one === other || (outcome[index] ?? 0) > OUTCOME_CODES.b) continue;
    const hasWon = outcome[index] === OUTCOME_CODES.a;
    votes.push({
      voter: voters.get(index) ?? null,
      winner: hasWon ? one : other,
      loser: hasWon ? other : one,
    });
  }
  return votes;
}

/** Those among some voters who keep lifting or sinking one contestant, in either arena. */
export function riggersIn({ books, contestants }: Ledger, voters: string[]): Rigger[] {
  const labels = distinctLabels([...contestants.values()]);
  return Object.values(books).flatMap((book) => {
    const { names } = book.columns.contestants;
    return findSuspects(decisiveVotes(book), names.length, new Set(voters)).map(
      ({ contestant, ...finding }) => {
        const contestantId = names[contestant] ?? "";
        return { ...finding, contestantId, label: labels.get(contestantId) ?? contestantId };
      },
    );
  });
}
