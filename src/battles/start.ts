import { hasAcceptedTerms, TERMS } from "../accounts/terms.ts";
import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewBattle } from "../protocol/battle.ts";
import { PRACTICE_REPOSITORY, SIDES } from "../protocol/vocabulary.ts";
import { refuseOverQuota } from "../spending/quota.ts";
import { newId } from "../store/ids.ts";
import { drawPair, readyPool } from "./draw.ts";
import { addAttempt, queueRounds } from "./queue-rounds.ts";
import type { BattleServices } from "./services.ts";
import { flag, prepareTask } from "./tasks.ts";

/** Rules 1 and 2: draws two contestants and gives them one task. Returns the battle's id. */
export async function startBattle(
  services: BattleServices,
  voter: Person,
  input: NewBattle,
): Promise<string> {
  const { store, config } = services;
  if (!(await hasAcceptedTerms(store.db, voter.id))) {
    throw new ArenaError(403, "terms_not_accepted", "Accept the terms before your first battle.");
  }
  const pool = await readyPool(services, input.arena);
  const standIn = pool.practice && input.arena === "agent" ? PRACTICE_REPOSITORY : null;
  const task = await prepareTask(services, voter, { ...input, repo: input.repo || standIn });
  const draw = await drawPair(services, pool);

  return store.write(async (write) => {
    if (!pool.practice) await refuseOverQuota(write.db, config.limits, voter);
    const battleId = newId();
    await write.db.insertInto("tasks").values(task).execute();
    await write.db
      .insertInto("battles")
      .values({
        id: battleId,
        arena: task.arena,
        taskId: task.id,
        voterId: voter.id,
        state: "open",
        practice: flag(pool.practice),
        drawProbability: draw.probability,
        termsVersion: TERMS.version,
        createdAt: task.createdAt,
        activeAt: task.createdAt,
      })
      .execute();

    const targets = [];
    for (const side of SIDES) {
      const attemptId = await addAttempt(write, task.id, draw.sides[side]);
      await write.db.insertInto("sides").values({ battleId, side, attemptId }).execute();
      targets.push({ attemptId, number: 1, seat: { battleId, side } });
    }
    await queueRounds(write, task.prompt, targets);
    return battleId;
  });
}
