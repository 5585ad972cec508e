import type { Outcome } from "../protocol/vocabulary.ts";

/** What was measured of one side, over the rounds that the voter saw. */
export interface Measures {
  /** Counts that may sway a voter apart from quality, such as `length` or `headers`. At most four. */
  style: Record<string, number>;
  seconds?: number | undefined;
  cost?: number | null | undefined;
  failed?: boolean;
  timedOut?: boolean;
}

export interface Vote {
  /** Side A is the one shown first. */
  a: string;
  b: string;
  outcome: Outcome;
  roundsA?: number | null | undefined;
  roundsB?: number | null | undefined;
  category?: string | null | undefined;
  /** Milliseconds since 1970. A vote with no time keeps its place after the one before it. */
  time?: number | null | undefined;
  /** What the voter had chosen before the last follow-up. */
  earlierOutcome?: Outcome | null | undefined;
  measures?: { a: Measures; b: Measures } | null | undefined;
}

/** Outcomes as the columns hold them. */
export const OUTCOME_CODES: Record<Outcome, number> = { a: 0, b: 1, tie: 2, both_bad: 3 };

/** Side A's score, by outcome code. */
export const SCORES = Float64Array.of(1, 0, 0.5, 0.5);

/** The same outcome seen from the other side, by outcome code. */
export const MIRRORED = Uint8Array.of(1, 0, 2, 3);
