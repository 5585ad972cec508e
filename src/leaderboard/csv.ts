import Papa from "papaparse";
import type { Board, BoardRow } from "../protocol/leaderboard.ts";

const BYTE_ORDER_MARK = "\ufeff";

function flatten({ rank, name, rankRange, byRounds, afterFollowUp, id, ...figures }: BoardRow) {
  const { votes: votesAfterFollowUp, wonBack, lost } = afterFollowUp;
  return {
    rank,
    name,
    bestRank: rankRange[0],
    worstRank: rankRange[1],
    ...figures,
    votesAfterFollowUp,
    wonBack,
    lost,
  };
}

/**
 * A board for a spreadsheet. The mark makes Excel read it as UTF-8, and an apostrophe goes before any name
 * that would be read as a formula, a number or a date.
 */
export function boardAsCsv({ contestants }: Board): string {
  const escapeFormulae = /^[=+\-@\t\r]|^[\d\s.,:/%eE+-]+$|^(true|false)$/i;
  return BYTE_ORDER_MARK + Papa.unparse(contestants.map(flatten), { escapeFormulae });
}
