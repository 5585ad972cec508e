import { standsFailed } from "../protocol/battle-rules.ts";
import { SIDES } from "../protocol/vocabulary.ts";
import type { Db, Write } from "../store/store.ts";
import { nextVoteRevision } from "../store/vote-revision.ts";
import type { LoadedBattle } from "./load.ts";
import { flag } from "./tasks.ts";

/** Rules 5 and 9: why a battle's vote must not count, in words for the voter. Null if it counts. */
export function reasonNotToCount(battle: LoadedBattle, vote: { overFailure: number }): string | null {
  if (battle.drawProbability === null) return "The pair was chosen, not drawn by the arena.";
  for (const side of SIDES) {
    const { attempt, rounds } = battle.sides[side];
    const name = `Side ${side.toUpperCase()}`;
    if (standsFailed({ rounds })) {
      return `${name} failed through no fault of its contestant, and that is never a loss.`;
    }
    if (attempt.lostWork) return `${name}'s workspace had to be rebuilt, and some of its work was lost.`;
    if (rounds[0]?.status === "stopped" && !rounds.some(({ shown }) => shown)) {
      return `${name} was stopped before it had shown anything.`;
    }
  }
  return vote.overFailure
    ? "The vote was cast while a side stood failed through no fault of its contestant."
    : null;
}

/** Records a ruling, and makes the battle's final vote follow it. A later ruling reverses an earlier one. */
export async function rule(
  write: Write,
  battleId: string,
  ruling: { reason: string | null; decidedBy: string },
) {
  const counted = flag(ruling.reason === null);
  await write.db
    .insertInto("rulings")
    .values({ battleId, counted, ...ruling, createdAt: Date.now() })
    .execute();
  await write.db
    .updateTable("votes")
    .set({ counted, revision: await nextVoteRevision(write) })
    .where("battleId", "=", battleId)
    .where("finalAt", "is not", null)
    .execute();
}

export function currentRuling(db: Db, battleId: string) {
  return db
    .selectFrom("rulings")
    .selectAll()
    .where("battleId", "=", battleId)
    .orderBy("id", "desc")
    .executeTakeFirst();
}
