import { ArenaError } from "../protocol/arena-error.ts";
import { canVote, standsFailed } from "../protocol/battle-rules.ts";
import { hasEnded, type Outcome, SIDES } from "../protocol/vocabulary.ts";
import type { Db, Store } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import { appendEvents } from "./events.ts";
import { type Action, actOnBattle, requireOpen } from "./load.ts";

/** A battle's votes, oldest first. The last one stands. */
export function votesOn(db: Db, battleId: string) {
  return db.selectFrom("votes").selectAll().where("battleId", "=", battleId).orderBy("id").execute();
}

/** Rule 6: a vote is appended, and moves nothing until the reveal. */
export function castVote(store: Store, action: Action, outcome: Outcome): Promise<void> {
  return actOnBattle(store, action, async (write, battle) => {
    requireOpen(battle);
    const { sides } = battle;
    if (!canVote(sides)) {
      throw new ArenaError(409, "too_early", "You can vote once both sides have ended their first round.");
    }

    const task = await write.db
      .selectFrom("tasks")
      .select(["private", "category", "language"])
      .where("id", "=", battle.taskId)
      .executeTakeFirstOrThrow();
    const realAudience = task.private ? "members" : "public";
    await write.db
      .insertInto("votes")
      .values({
        arena: battle.arena,
        source: "live",
        battleId: battle.id,
        voterId: battle.voterId,
        contestantA: sides.a.attempt.contestantId,
        contestantB: sides.b.attempt.contestantId,
        outcome,
        roundsA: sides.a.rounds.filter(hasEnded).length,
        roundsB: sides.b.rounds.filter(hasEnded).length,
        overFailure: bit(SIDES.some((side) => standsFailed(sides[side]))),
        category: task.category,
        language: task.language,
        consented: write.db
          .selectFrom("terms")
          .select("allowsPublication")
          .where("version", "=", battle.termsVersion),
        audience: battle.practice ? "practice" : realAudience,
        castAt: Date.now(),
      })
      .execute();
    await appendEvents(write, battle.id, [{ type: "vote", outcome }]);
  });
}
