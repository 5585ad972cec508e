import { sql } from "kysely";
import type { Config } from "../config/schema.ts";
import { DAY_MS } from "../protocol/time.ts";
import type { Store } from "../store/store.ts";

const BATTLES_AT_ONCE = 20;
/** For one go, so that a backlog is worked off between other things. */
const MAX_MS = 10_000;

/** A closed battle's rounds hold all its output. Its events serve only a client that reconnects, and not for long. */
export async function removeOldEvents(
  { db }: Store,
  { eventDays }: Config["retention"],
  now = Date.now(),
): Promise<void> {
  for (const until = Date.now() + MAX_MS; Date.now() < until; ) {
    const old = await db
      .selectFrom("battles")
      .select("id")
      .where("hasEvents", "=", sql.lit(1))
      .where("state", "!=", "open")
      .where("activeAt", "<", now - eventDays * DAY_MS)
      .limit(BATTLES_AT_ONCE)
      .execute();
    if (old.length === 0) break;
    const ids = old.map(({ id }) => id);
    await db.deleteFrom("events").where("battleId", "in", ids).execute();
    await db.updateTable("battles").set({ hasEvents: 0 }).where("id", "in", ids).execute();
  }
}

export async function removeExpired({ db }: Store): Promise<void> {
  const now = Date.now();
  await db.deleteFrom("links").where("expiresAt", "<", now).execute();
  await db
    .deleteFrom("holds")
    .where("setId", "is", null)
    .where("expiresAt", "<", now - DAY_MS)
    .execute();
  await db.deleteFrom("sessions").where("expiresAt", "<", new Date(now).toISOString()).execute();
}
