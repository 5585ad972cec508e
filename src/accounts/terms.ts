import type { Terms } from "../protocol/account.ts";
import type { Db } from "../store/store.ts";

/** Changing the points means changing the version, which everyone must then accept anew. */
export const TERMS: Terms = {
  version: "1",
  points: [
    "This arena is for research and for comparing tools. Answers and patches may be wrong or unsafe, so review them before use.",
    "Your prompts and repository content go to the model providers that the host has chosen. Send nothing unlawful, and nothing private that you may not share with them.",
    "The arena stores your battles and votes, and its admins can read them.",
    "Battles that touch no private or local repository may be published, without your name or address, under CC BY 4.0.",
  ],
};

export async function acceptTerms(db: Db, personId: string): Promise<void> {
  await db
    .insertInto("termsAcceptances")
    .values({ personId, version: TERMS.version, acceptedAt: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function hasAcceptedTerms(db: Db, personId: string): Promise<boolean> {
  const acceptance = await db
    .selectFrom("termsAcceptances")
    .select("version")
    .where("personId", "=", personId)
    .where("version", "=", TERMS.version)
    .executeTakeFirst();
  return acceptance !== undefined;
}
