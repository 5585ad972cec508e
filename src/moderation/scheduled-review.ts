// Looks for what no single battle shows. Each run reads only what has happened since the one before.

import { createHash } from "node:crypto";
import { setImmediate as pause } from "node:timers/promises";
import { DAY_MS } from "../protocol/time.ts";
import { fromJson } from "../store/json.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import type { Db, Store } from "../store/store.ts";
import { type NewFlag, raiseFlag } from "./flags.ts";

export const REVIEW_INTERVAL_MS = 10 * 60_000;
const CURSOR = "reviewedUntil";
/** A battle whose commit was under way during one run is caught by the next. Flags are never raised twice. */
const OVERLAP_MS = 60_000;

const REPEATS = { byVoter: 3, byAnyone: 10, withinMs: 30 * DAY_MS };
/** Several times as fast as anyone reads, and no vote after the longest wait is ever too quick. */
const READING = { charactersPerSecond: 400, leastSeconds: 2, mostSeconds: 15 };
const VOIDING = { latest: 20, least: 5, share: 0.5 };

export interface Rigger {
  voter: string;
  label: string;
  contestantId: string;
  wins: number;
  votes: number;
  expected: number;
}

export function promptDigest(prompt: string, repo: string | null | undefined): string {
  const words = prompt
    .toLowerCase()
    .replace(/[\s\p{P}]+/gu, " ")
    .trim();
  return createHash("sha256")
    .update(`${repo ?? ""}\n${words}`)
    .digest("hex");
}

/** A finding that an admin has dismissed comes back only when the evidence has doubled. */
const doublings = (count: number, first: number) => Math.floor(Math.log2(count / first));

function selectBattles(db: Db) {
  return db.selectFrom("battles").innerJoin("tasks", "tasks.id", "battles.taskId").where("practice", "=", 0);
}

function closedSince(db: Db, since: number) {
  return selectBattles(db)
    .leftJoin("votes", (join) =>
      join.onRef("votes.battleId", "=", "battles.id").on("finalAt", "is not", null),
    )
    .select([
      "battles.id",
      "battles.voterId",
      "battles.arena",
      "battles.createdAt",
      "battles.setId",
      "digest",
      "counted",
      "castAt",
      "measures",
    ])
    .where("state", "in", ["revealed", "abandoned", "expired"])
    .where("activeAt", ">", since)
    .execute();
}
type Closed = Awaited<ReturnType<typeof closedSince>>[number];

async function repeatedPrompt(db: Db, battle: Closed): Promise<NewFlag[]> {
  if (battle.setId) return [];
  const same = await selectBattles(db)
    .select("voterId")
    .where("digest", "=", battle.digest)
    .where("battles.setId", "is", null)
    .where("state", "=", "revealed")
    .where("battles.createdAt", "<=", battle.createdAt)
    .where("battles.createdAt", ">", battle.createdAt - REPEATS.withinMs)
    .limit(1000)
    .execute();
  const own = same.filter(({ voterId }) => voterId === battle.voterId).length;
  if (own < REPEATS.byVoter && same.length < REPEATS.byAnyone) return [];
  const reason = `This prompt was voted on ${same.length} times in 30 days, ${own} of them by this voter.`;
  return [{ kind: "repeat", battleId: battle.id, personId: battle.voterId, reason }];
}

/** A model's answer can be read while it streams. An agent's result is there only when its round has ended. */
async function quickVote(db: Db, battle: Closed): Promise<NewFlag[]> {
  const firstRounds = await db
    .selectFrom("sides")
    .innerJoin("rounds", "rounds.attemptId", "sides.attemptId")
    .select(["endedAt", "seconds"])
    .where("battleId", "=", battle.id)
    .where("number", "=", 1)
    .execute();
  const readableAt = firstRounds.map(
    ({ endedAt, seconds }) => (endedAt ?? 0) - (battle.arena === "chat" ? 1000 * (seconds ?? 0) : 0),
  );
  const seconds = ((battle.castAt ?? 0) - Math.max(battle.createdAt, ...readableAt)) / 1000;

  const styles = Object.values(fromJson(battle.measures) ?? {}).map(({ style }) => style);
  const length = styles.reduce(
    (sum, style) => sum + (style.length ?? 0) + (style.messageLength ?? 0) + 40 * (style.linesChanged ?? 0),
    0,
  );
  const needed = Math.min(
    READING.mostSeconds,
    Math.max(READING.leastSeconds, length / READING.charactersPerSecond),
  );
  if (seconds >= needed) return [];
  const reason = `The vote came after ${seconds.toFixed(1)} s, with about ${length.toLocaleString("en")} characters to read.`;
  return [{ kind: "quick", battleId: battle.id, personId: battle.voterId, reason }];
}

/** Someone who can tell the sides apart can steer the board by throwing away the battles that they dislike. */
async function voiding(db: Db, personId: string): Promise<NewFlag[]> {
  const closed = selectBattles(db)
    .where("voterId", "=", personId)
    .where("state", "!=", "open")
    .where("battles.setId", "is", null);
  const latest = await closed
    .select("state")
    .select((eb) =>
      eb
        .selectFrom("rulings")
        .select("cause")
        .whereRef("battleId", "=", "battles.id")
        .orderBy("id", "desc")
        .limit(1)
        .as("cause"),
    )
    .orderBy("battles.createdAt", "desc")
    .limit(VOIDING.latest)
    .execute();
  const voided = latest.filter(
    ({ state, cause }) => state !== "revealed" || cause === "identity" || cause === "stopped",
  ).length;
  if (voided < VOIDING.least || voided < VOIDING.share * latest.length) return [];

  const { total } = await closed
    .select((eb) => eb.fn.countAll<number>().as("total"))
    .executeTakeFirstOrThrow();
  const reason = `${voided} of their last ${latest.length} battles were abandoned, left without a vote, stopped at once, or voided by a contestant naming itself.`;
  return [
    { kind: "voiding", battleId: null, personId, reason, about: String(doublings(total, VOIDING.least)) },
  ];
}

function rigging({ voter, label, contestantId, wins, votes, expected }: Rigger): NewFlag {
  const reason = `They keep ${wins > expected ? "lifting" : "sinking"} ${label}: it won ${wins} of their ${votes} decisive votes on it, where everyone else's suggest ${expected.toFixed(1)}.`;
  return {
    kind: "rigging",
    battleId: null,
    personId: voter,
    reason,
    about: `${contestantId} ${doublings(votes, 10)}`,
  };
}

export async function runScheduledReview(
  store: Store,
  findRiggers: (voters: string[]) => Promise<Rigger[]>,
): Promise<void> {
  const { db } = store;
  const startedAt = Date.now();
  const cursor = await readSetting(db, CURSOR);
  const battles = await closedSince(db, Number(cursor ?? 0) - OVERLAP_MS);
  const voters = [...new Set(battles.map(({ voterId }) => voterId))];

  async function raise(findings: NewFlag[]): Promise<void> {
    for (const finding of findings) await store.write((write) => raiseFlag(write, finding));
    // SQLite answers without letting the event loop turn.
    await pause();
  }
  for (const battle of battles.filter(({ counted }) => counted)) {
    await raise([...(await repeatedPrompt(db, battle)), ...(await quickVote(db, battle))]);
  }
  for (const voter of voters) await raise(await voiding(db, voter));
  if (voters.length > 0) await raise((await findRiggers(voters)).map(rigging));

  await writeSetting(db, CURSOR, String(startedAt));
}
