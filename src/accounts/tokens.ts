import { createHash, randomBytes } from "node:crypto";
import type { Person } from "../protocol/account.ts";
import type { Db } from "../store/store.ts";
import { selectPeople } from "./people.ts";

export function newToken(): string {
  return randomBytes(24).toString("hex");
}

/** The store keeps only this. A token is random, so it needs no slow hash. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export async function createApiToken(db: Db, personId: string): Promise<string> {
  const token = `sea_${newToken()}`;
  await db
    .insertInto("apiTokens")
    .values({ hash: hashToken(token), personId, createdAt: Date.now() })
    .execute();
  return token;
}

export function personWithApiToken(db: Db, token: string): Promise<Person | undefined> {
  return selectPeople(db)
    .innerJoin("apiTokens", "apiTokens.personId", "people.id")
    .where("hash", "=", hashToken(token))
    .executeTakeFirst();
}
