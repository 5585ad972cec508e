import type { Workloads } from "../protocol/leaderboard.ts";
import { DAY_MS, dayOf } from "../protocol/time.ts";
import { OUTCOMES } from "../protocol/vocabulary.ts";
import { type Filter, selectVotes } from "./filter.ts";
import { type Book, IMPORTED } from "./ledger.ts";

const MAX_SPANS = 30;
const SPAN_DAYS = [1, 7, 28, 91, 364];
/** Days since 1970 count from a Thursday, and weeks should start on a Monday. */
const MONDAY = 4;

type Counts = Map<string, number>;
const tick = (counts: Counts, name: string) => counts.set(name, (counts.get(name) ?? 0) + 1);
const byCount = (counts: Counts) =>
  [...counts]
    .map(([name, votes]) => ({ name, votes }))
    .sort((one, other) => other.votes - one.votes || (one.name < other.name ? -1 : 1));

const FACETS = ["category", "language", "rounds", "outcome"] as const;
const emptyCounts = () =>
  ({ category: new Map(), language: new Map(), rounds: new Map(), outcome: new Map() }) satisfies Record<
    (typeof FACETS)[number],
    Counts
  >;

function listed(counts: ReturnType<typeof emptyCounts>) {
  return {
    category: byCount(counts.category),
    language: byCount(counts.language),
    rounds: byCount(counts.rounds),
    outcome: byCount(counts.outcome),
  };
}

/** What people asked in this arena's own battles, in all and over time. */
export function workloadsIn(book: Book, filter: Filter): Workloads {
  const { votes, categories } = book.columns;
  const indexes = selectVotes(book, filter).indexes.filter((index) => !((book.flags[index] ?? 0) & IMPORTED));
  const dayAt = (index = 0) => Math.floor((votes.time[index] ?? 0) / DAY_MS);
  const days = dayAt(indexes.at(-1)) - dayAt(indexes[0]);
  const spanDays = SPAN_DAYS.find((length) => days / length < MAX_SPANS) ?? 364;

  const total = emptyCounts();
  const spans = new Map<number, ReturnType<typeof emptyCounts>>();
  for (const index of indexes) {
    const start = Math.floor((dayAt(index) - MONDAY) / spanDays) * spanDays + MONDAY;
    const span = spans.get(start) ?? emptyCounts();
    spans.set(start, span);
    const values = {
      category: categories.names[(votes.category[index] ?? 0) - 1] ?? "",
      language: book.languages.get(index) ?? "",
      rounds: votes.roundsA[index] === 1 && votes.roundsB[index] === 1 ? "single" : "multi",
      outcome: OUTCOMES[votes.outcome[index] ?? 0] ?? "",
    };
    for (const facet of FACETS) {
      tick(total[facet], values[facet]);
      tick(span[facet], values[facet]);
    }
  }
  return {
    votes: indexes.length,
    total: listed(total),
    spans: [...spans].map(([start, counts]) => ({
      from: dayOf(start * DAY_MS),
      to: dayOf((start + spanDays - 1) * DAY_MS),
      ...listed(counts),
    })),
  };
}
