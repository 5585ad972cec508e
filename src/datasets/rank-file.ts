import { toBoard } from "../leaderboard/board.ts";
import { Board } from "../protocol/leaderboard.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { rate, rateControlled, VoteColumns } from "../ratings/index.ts";
import { readVotes } from "./vote-files/read-votes.ts";

/** The leaderboard that a vote file gives. Of a file with both arenas' votes it ranks one, by default chat. */
export async function rankFile(
  path: string,
  options: { controlled?: boolean; arena?: Arena } = {},
): Promise<Board> {
  const { arena } = options;
  const byArena = { chat: new VoteColumns(), agent: new VoteColumns() };
  for await (const _ of readVotes(path, (vote) => byArena[vote.arena ?? arena ?? "chat"].add(vote)));

  const columns = byArena[arena ?? (byArena.chat.length > 0 ? "chat" : "agent")];
  const ratings = options.controlled ? rateControlled(columns) : rate(columns);
  const board = Board.parse(
    toBoard(ratings, { categories: columns.categories.names.toSorted(), asOf: Date.now() }),
  );
  if (!arena && byArena.chat.length > 0 && byArena.agent.length > 0) {
    board.warnings.push(
      "The file holds both arenas' votes, and these are the chat arena's. Pass --arena agent for the other.",
    );
  }
  if (arena && columns.length === 0) board.warnings.push(`The file has no vote of the ${arena} arena.`);
  return board;
}
