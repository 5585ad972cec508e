import { hasAcceptedTerms, TERMS } from "../accounts/terms.ts";
import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewBattle } from "../protocol/battle.ts";
import { PRACTICE_REPOSITORY, SIDES } from "../protocol/vocabulary.ts";
import { refuseOverQuota } from "../spending/quota.ts";
import { newId } from "../store/ids.ts";
import type { Db } from "../store/store.ts";
import { drawPair, readyPool } from "./draw.ts";
import { poolFor } from "./eligibility.ts";
import { addAttempt, queueRounds } from "./queue-rounds.ts";
import type { BattleServices } from "./services.ts";
import { draftTask, flag, insertTask, prepareTask } from "./tasks.ts";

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
  const refuseIfOverQuota = async (db: Db) => pool.practice || refuseOverQuota(db, config.limits, voter);
  // Once before anything is fetched, and again where simultaneous requests cannot slip past it.
  await refuseIfOverQuota(store.db);

  const standIn = pool.practice && input.arena === "agent" ? PRACTICE_REPOSITORY : null;
  const draft = await draftTask({ ...input, repo: input.repo || standIn });
  const draw = await drawPair(services, poolFor(pool, draft.needs));
  const prepared = await prepareTask(services, voter, draft, Object.values(draw.sides));
  const task = prepared.row;

  return store.write(async (write) => {
    await refuseIfOverQuota(write.db);
    const battleId = newId();
    await insertTask(write, prepared);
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
