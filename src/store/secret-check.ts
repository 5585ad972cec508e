import { deriveKey } from "../config/secret.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { readSetting, writeSetting } from "./settings.ts";
import type { Db } from "./store.ts";

export const SECRET_CHECK = "secretCheck";

/** Tells one secret from another, and gives nothing of either away. */
export const checkValueOf = (secret: string) => deriveKey(secret, "check").toString("hex");

/** Processes with different secrets would not know each other's sessions, and could not read each other's keys. */
export async function requireSameSecret(
  db: Db,
  secret: string,
  { mayReplace }: { mayReplace: boolean },
): Promise<void> {
  const value = checkValueOf(secret);
  await writeSetting(db, SECRET_CHECK, value, { mayReplace });
  const known = await readSetting(db, SECRET_CHECK);
  if (known === value) return;
  throw new ArenaError(
    500,
    "wrong_secret",
    "This process does not have the arena's secret. Set SE_ARENA_SECRET to the one that the others use: the first process made it as the file `secret` in its data folder.",
  );
}
