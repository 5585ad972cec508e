import { ensurePerson } from "../accounts/people.ts";
import { createApiToken } from "../accounts/tokens.ts";
import { Email } from "../protocol/account.ts";
import { parseInput } from "../protocol/parse-input.ts";
import type { Role } from "../protocol/vocabulary.ts";
import { type PlaceOptions, withStore } from "./place.ts";

export async function token(address: string, options: PlaceOptions & { role?: Role }): Promise<void> {
  const email = parseInput(Email, address, JSON.stringify(address));
  await withStore(options, async ({ db }) => {
    const person = await ensurePerson(db, { email, role: options.role ?? "voter" });
    if (options.role && options.role !== person.role) {
      console.error(`${email} already has an account, and keeps its role of ${person.role}.`);
    }
    console.log(await createApiToken(db, person.id));
  });
}
