// Which rounds a worker takes next. Someone is waiting for a live round, so those come first and push a task
// set's runs out of their places.

import { type Queued, selectQueued } from "../battles/queue-rounds.ts";
import { type Arena, SIDES } from "../protocol/vocabulary.ts";
import type { Db } from "../store/store.ts";
import type { Presence } from "./presence.ts";

/** Of a set's chat runs, which would otherwise all hit a provider's rate limit at once. */
const SET_CHAT_PLACES = 8;
const LIVE_WITHIN_MS = 15 * 60_000;

/** The first rounds in line that fit the free places. A batch starts whole or not at all, and nothing passes it. */
export function thoseThatFit(line: Queued[], free: number): Queued[] {
  const firstLeft = line[Math.max(0, free)];
  return line.slice(0, Math.max(0, free)).filter(({ batch }) => batch !== firstLeft?.batch);
}

/** Pushing a run out wastes what it has cost, so while people are battling, places for one battle stay free. */
async function placesForSets(db: Db, arena: Arena, capacity: number): Promise<number> {
  if (arena === "chat") return SET_CHAT_PLACES;
  const live = await db
    .selectFrom("battles")
    .select("id")
    .where("state", "=", "open")
    .where("activeAt", ">", Date.now() - LIVE_WITHIN_MS)
    .where("arena", "=", "agent")
    .where("setId", "is", null)
    .limit(1)
    .executeTakeFirst();
  return live && capacity > SIDES.length ? capacity - SIDES.length : capacity;
}

/** The next runs of the sets in an arena, the oldest set's first. */
export async function dueSetRuns(
  db: Db,
  presence: Presence,
  load: { arena: Arena; capacity: number; live: number; fromSets: number },
): Promise<Queued[]> {
  const sets = await db
    .selectFrom("taskSets")
    .select("id")
    .where("state", "=", "running")
    .where("arena", "=", load.arena)
    .where((eb) =>
      eb.exists(
        eb
          .selectFrom("rounds")
          .select("id")
          .where("status", "=", "queued")
          .whereRef("setId", "=", "taskSets.id"),
      ),
    )
    .orderBy("createdAt")
    .execute();
  if (sets.length === 0) return [];

  const free =
    Math.min(await placesForSets(db, load.arena, load.capacity), load.capacity - load.live) - load.fromSets;
  const contestants = presence.setContestants();
  const due: Queued[] = [];
  for (const { id } of sets) {
    if (due.length >= free) break;
    const line = selectQueued(db, id).limit(free - due.length);
    due.push(
      ...(await (contestants ? line.where("contestantId", "in", ["", ...contestants]) : line).execute()),
    );
  }
  return due;
}
