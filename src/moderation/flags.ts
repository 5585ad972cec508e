import type { FlagKind } from "../protocol/review.ts";
import type { Write } from "../store/store.ts";

const QUOTE_LENGTH = 100;

export interface NewFlag {
  kind: FlagKind;
  /** Null for a finding about all of a person's votes. */
  battleId: string | null;
  personId: string;
  reason: string;
  /** What sets it apart from other findings of its kind. */
  about?: string;
}

/** Puts a finding before the admins, unless they have had it already. A flag alone changes nothing. */
export async function raiseFlag({ db }: Write, { about = "", ...finding }: NewFlag): Promise<void> {
  const key = [finding.kind, finding.battleId ?? finding.personId, about].join(" ");
  await db
    .insertInto("flags")
    .values({ ...finding, key, createdAt: Date.now() })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function flagOffTopic(
  write: Write,
  battle: { id: string; voterId: string },
  prompt: string,
): Promise<void> {
  const quote = prompt.length > QUOTE_LENGTH ? `${prompt.slice(0, QUOTE_LENGTH).toWellFormed()}…` : prompt;
  const reason = `This may not be about software: “${quote}”`;
  return raiseFlag(write, { kind: "off_topic", battleId: battle.id, personId: battle.voterId, reason });
}
