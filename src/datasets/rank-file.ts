import { toBoard } from "../leaderboard/board.ts";
import { Board } from "../protocol/leaderboard.ts";
import { rate, rateControlled, VoteColumns } from "../ratings/index.ts";
import { readVotes } from "./vote-files/read-votes.ts";

/** The leaderboard that a vote file gives. */
export async function rankFile(path: string, options: { controlled?: boolean } = {}): Promise<Board> {
  const columns = new VoteColumns();
  for await (const _ of readVotes(path, (vote) => columns.add(vote)));
  const ratings = options.controlled ? rateControlled(columns) : rate(columns);
  return Board.parse(toBoard(ratings, { categories: columns.categories.names.toSorted(), asOf: Date.now() }));
}
