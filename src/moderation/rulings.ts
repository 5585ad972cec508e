import type { Db, Write } from "../store/store.ts";
import { bit } from "../store/tables.ts";
import type { Ruling } from "../store/values.ts";
import { nextVoteRevision } from "../store/vote-revision.ts";

export const COUNTS: Ruling = { cause: null, reason: null };

/** Records a ruling, and makes the battle's final vote follow it. A later ruling reverses an earlier one. */
export async function rule(write: Write, battleId: string, ruling: Ruling & { decidedBy: string }) {
  const counted = bit(ruling.reason === null);
  await write.db
    .insertInto("rulings")
    .values({ battleId, counted, ...ruling, createdAt: Date.now() })
    .execute();
  await write.db
    .updateTable("votes")
    .set({ counted, revision: await nextVoteRevision(write) })
    .set((eb) => ({
      setAside: eb.selectFrom("people").select("setAside").whereRef("people.id", "=", "votes.voterId"),
    }))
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
