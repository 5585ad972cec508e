import type { Contestant } from "../contestants/pool.ts";
import type { Board, BoardRow, HeadToHead } from "../protocol/leaderboard.ts";
import { labelOf } from "../protocol/vocabulary.ts";
import type { ControlledRatings } from "../ratings/controlled.ts";
import type { Ratings } from "../ratings/rate.ts";

export interface FullBoard extends Board {
  headToHead: HeadToHead;
}

/** A board as `rank --json` and the API give it. */
export function toBoard(
  ratings: Ratings | ControlledRatings,
  context: { categories: string[]; asOf: number },
): FullBoard {
  const warnings = [];
  if (ratings.groups.length > 1) {
    const sizes = ratings.groups.map((group) => group.length).join(", ");
    warnings.push(
      `The contestants form ${ratings.groups.length} groups (of ${sizes}) that never met. Ratings can be compared only within a group.`,
    );
  }
  const controlled =
    "coefficients" in ratings ? { asOf: context.asOf, coefficients: ratings.coefficients } : null;
  return { ...ratings, warnings, categories: context.categories, controlled };
}

/** Each contestant's label by id. Where several share one, all but the current say which model they were. */
export function distinctLabels(contestants: Contestant[]): Map<string, string> {
  const currentFirst = contestants
    .toReversed()
    .sort((one, other) => Number(other.status === "active") - Number(one.status === "active"));
  const taken = new Set<string>();
  const labels = new Map<string, string>();
  for (const contestant of currentFirst) {
    const plain = labelOf(contestant);
    const choices = [plain, `${plain} (${contestant.spec?.model?.id ?? "earlier"})`];
    const label =
      choices.find((choice) => !taken.has(`${contestant.arena} ${choice}`)) ?? `${plain} (${contestant.id})`;
    taken.add(`${contestant.arena} ${label}`);
    labels.set(contestant.id, label);
  }
  return labels;
}

function standingOf({ origin, status }: Contestant): BoardRow["standing"] {
  if (origin === "import") return "imported";
  return status === "active" ? "active" : "retired";
}

/** The store's votes name contestants by id. This puts their labels in. */
export function withLabels(board: FullBoard, contestants: Map<string, Contestant>): FullBoard {
  const labels = distinctLabels([...contestants.values()]);
  const toLabels = (ids: string[]) => ids.map((id) => labels.get(id) ?? id);
  const toRow = (row: BoardRow): BoardRow => {
    const contestant = contestants.get(row.name);
    if (!contestant) return row;
    const { id, website } = contestant;
    return { ...row, name: labels.get(id) ?? id, id, website, standing: standingOf(contestant) };
  };

  const { communities } = board;
  return {
    ...board,
    contestants: board.contestants
      .map(toRow)
      .sort((one, other) => one.rank - other.rank || (one.name < other.name ? -1 : 1)),
    groups: board.groups.map(toLabels),
    communities:
      communities?.basis === "opponent"
        ? { ...communities, strengths: communities.strengths.map(toLabels) }
        : communities,
    headToHead: { ...board.headToHead, names: toLabels(board.headToHead.names) },
  };
}
