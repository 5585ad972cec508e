/** These go to the API as they are. */
export const FILTER_KEYS = [
  "arena",
  "practice",
  "category",
  "language",
  "from",
  "to",
  "period",
  "rounds",
  "controlled",
  "mine",
] as const;
const VIEW_KEYS = ["view", "sort", "columns", "q"] as const;

/** All of a leaderboard's state is in its URL, so that any view of it can be shared. */
export type BoardSearch = {
  [Key in (typeof FILTER_KEYS)[number] | (typeof VIEW_KEYS)[number]]?: string | undefined;
};

export function parseBoardSearch(search: Record<string, unknown>): BoardSearch {
  return Object.fromEntries(
    [...FILTER_KEYS, ...VIEW_KEYS].map((key) => [key, search[key] ? String(search[key]) : undefined]),
  );
}
