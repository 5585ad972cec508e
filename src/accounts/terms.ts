import type { Config } from "../config/schema.ts";
import type { Terms } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { toJson } from "../store/json.ts";
import type { Db } from "../store/store.ts";
import { bit } from "../store/tables.ts";

/** Changing the points means changing the version, which everyone must then accept anew. */
const BUILT_IN: Terms = {
  version: "built-in-1",
  allowsPublication: true,
  points: [
    "This arena is for research and for comparing tools. Answers and patches may be wrong or unsafe, so review them before use.",
    "Your prompts and repository content go to the model providers that the host has chosen. Send nothing unlawful, and nothing private that you may not share with them.",
    "The arena stores your battles and votes, and its admins can read them.",
    "You agree that battles which touch no private or local repository may be published, without your name or address, under CC BY 4.0.",
    "You can download your data and delete your account at any time. Your bare votes stay on the leaderboard, and what was published cannot be called back.",
  ],
};

interface Services {
  store: { db: Db };
  config: Config;
}

export const currentTerms = (config: Config): Terms => config.terms ?? BUILT_IN;

/** Keeps the wording of every version, so that an acceptance always says what was accepted. */
export async function recordTerms({ store: { db }, config }: Services): Promise<void> {
  const { version, points, allowsPublication } = currentTerms(config);
  const row = { version, points: toJson(points), allowsPublication: bit(allowsPublication) };
  await db
    .insertInto("terms")
    .values(row)
    .onConflict((conflict) => conflict.doNothing())
    .execute();

  const known = await db
    .selectFrom("terms")
    .selectAll()
    .where("version", "=", version)
    .executeTakeFirstOrThrow();
  if (known.points === row.points && known.allowsPublication === row.allowsPublication) return;
  const message = `The terms differ from those on record as version "${version}". Give them a new terms.version.`;
  throw new ArenaError(400, "invalid_config", message);
}

/** `seen` is the version that the person read. Terms that were replaced meanwhile are not taken as accepted. */
export async function acceptTerms(
  { store, config }: Services,
  personId: string,
  seen?: string,
): Promise<void> {
  const { version } = currentTerms(config);
  if (seen !== undefined && seen !== version) {
    throw new ArenaError(
      409,
      "terms_changed",
      "The terms have changed. Reload the page and read them again.",
    );
  }
  await store.db
    .insertInto("termsAcceptances")
    .values({ personId, version, acceptedAt: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export async function hasAcceptedTerms({ store, config }: Services, personId: string): Promise<boolean> {
  const acceptance = await store.db
    .selectFrom("termsAcceptances")
    .select("version")
    .where("personId", "=", personId)
    .where("version", "=", currentTerms(config).version)
    .executeTakeFirst();
  return acceptance !== undefined;
}

export async function requireTerms(services: Services, personId: string): Promise<void> {
  if (await hasAcceptedTerms(services, personId)) return;
  throw new ArenaError(403, "terms_not_accepted", "Accept the current terms before a battle.");
}
