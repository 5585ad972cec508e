import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Role } from "../protocol/vocabulary.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store } from "../store/store.ts";

/** A query for people, with the fields that the rest of the arena knows. */
export function selectPeople(db: Db) {
  return db.selectFrom("people").select(["people.id", "people.name", "people.email", "people.role"]);
}

export async function getPerson(db: Db, id: string): Promise<Person> {
  const person = await selectPeople(db).where("id", "=", id).executeTakeFirst();
  if (!person) throw new ArenaError(404, "not_found", "There is no such person.");
  return person;
}

export function defaultName(email: string): string {
  return email.slice(0, email.indexOf("@"));
}

/** Creates an account with no password, unless the address has one already, which then keeps its role. */
export async function ensurePerson(db: Db, wanted: { id?: string; email: string; role: Role }) {
  const now = new Date().toISOString();
  await db
    .insertInto("people")
    .values({ id: newId(), ...wanted, name: defaultName(wanted.email), createdAt: now, updatedAt: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return selectPeople(db).where("email", "=", wanted.email).executeTakeFirstOrThrow();
}

export async function hasPassword(db: Db, personId: string): Promise<boolean> {
  const credential = await db
    .selectFrom("credentials")
    .select("userId")
    .where("userId", "=", personId)
    .where("providerId", "=", "credential")
    .executeTakeFirst();
  return credential !== undefined;
}

/** Changes someone's role. An arena always keeps an admin. */
export function setRole(store: Store, personId: string, role: Role): Promise<Person> {
  return store.write(async ({ db }) => {
    await db.updateTable("people").set({ role }).where("id", "=", personId).execute();
    const admin = await selectPeople(db).where("role", "=", "admin").executeTakeFirst();
    if (!admin) throw new ArenaError(409, "last_admin", "This is the only admin. Make another one first.");
    return getPerson(db, personId);
  });
}
