import type { Config } from "../config/schema.ts";
import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { utcMinute } from "../protocol/text.ts";
import type { Db } from "../store/store.ts";

const DAY_MS = 24 * 3600_000;

/** Refuses a battle beyond the day's quota. Admins have none, and practice battles are free. */
export async function refuseOverQuota(db: Db, { battlesPerDay }: Config["limits"], person: Person) {
  if (person.role === "admin") return;
  const recent = await db
    .selectFrom("battles")
    .select("createdAt")
    .where("voterId", "=", person.id)
    .where("practice", "=", 0)
    .where("createdAt", ">", Date.now() - DAY_MS)
    .orderBy("createdAt", "desc")
    .limit(battlesPerDay)
    .execute();
  if (recent.length < battlesPerDay) return;

  const when = utcMinute((recent.at(-1)?.createdAt ?? Date.now()) + DAY_MS);
  throw new ArenaError(
    429,
    "quota",
    `You have had your ${battlesPerDay} battles for the day. Come back after ${when}.`,
  );
}
