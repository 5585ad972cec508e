// Every change to what counts takes the next revision, so a leaderboard can tell that it is behind, and by what.

import type { Db, Write } from "./store.ts";

/** Takes the next revision. The counter's row lock makes revisions commit in order. */
export async function nextVoteRevision(write: Write): Promise<number> {
  const { value } = await write.db
    .updateTable("counters")
    .set((eb) => ({ value: eb("value", "+", 1) }))
    .where("name", "=", "votes")
    .returning("value")
    .executeTakeFirstOrThrow();
  write.publish("votes");
  return value;
}

export async function currentVoteRevision(db: Db): Promise<number> {
  const counter = db.selectFrom("counters").select("value").where("name", "=", "votes");
  return (await counter.executeTakeFirstOrThrow()).value;
}
