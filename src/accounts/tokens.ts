import { createHash, randomBytes } from "node:crypto";
import type { ApiToken } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { newId } from "../store/ids.ts";
import type { Db } from "../store/store.ts";
import { type Caller, selectPeople } from "./people.ts";

export function newToken(): string {
  return randomBytes(24).toString("hex");
}

/** The store keeps only this. A token is random, so it needs no slow hash. */
export function hashToken(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

const MAX_TOKENS = 100;

export function listApiTokens(db: Db, personId: string): Promise<ApiToken[]> {
  return db
    .selectFrom("apiTokens")
    .select(["id", "name", "createdAt"])
    .where("personId", "=", personId)
    .orderBy("createdAt")
    .execute();
}

export async function createApiToken(db: Db, personId: string, name = "Command line"): Promise<string> {
  if ((await listApiTokens(db, personId)).length >= MAX_TOKENS) {
    throw new ArenaError(
      409,
      "too_many_tokens",
      `An account can have ${MAX_TOKENS} API tokens. Revoke one first.`,
    );
  }
  const token = `sea_${newToken()}`;
  await db
    .insertInto("apiTokens")
    .values({ id: newId(), name, hash: hashToken(token), personId, createdAt: Date.now() })
    .execute();
  return token;
}

export async function revokeApiToken(db: Db, personId: string, id: string): Promise<void> {
  const revoked = await db
    .deleteFrom("apiTokens")
    .where("id", "=", id)
    .where("personId", "=", personId)
    .returning("id")
    .executeTakeFirst();
  if (!revoked) throw new ArenaError(404, "not_found", "You have no such token.");
}

export function personWithApiToken(db: Db, token: string): Promise<Caller | undefined> {
  return selectPeople(db)
    .innerJoin("apiTokens", "apiTokens.personId", "people.id")
    .where("hash", "=", hashToken(token))
    .executeTakeFirst();
}
