import { createThread } from "../config/threads.ts";
import type { FullBoard } from "./board.ts";
import type { Filter } from "./filter.ts";

export interface Leaderboard {
  /** Takes in every vote that was final before the call. */
  board(filter: Filter): Promise<FullBoard>;
  close(): Promise<void>;
}

export function createLeaderboard(database: string): Leaderboard {
  const { ask, close } = createThread<Filter, FullBoard>("ratings", database);
  return { board: ask, close };
}
