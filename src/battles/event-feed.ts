import { sql } from "kysely";
import type { BattleEvent } from "../protocol/battle.ts";
import { fromJson } from "../store/json.ts";
import type { Db } from "../store/store.ts";

export const PAGE = 500;
const READERS_PER_QUERY = 250;

export type NumberedEvent = { number: number; event: BattleEvent };

interface Reader {
  battleId: string;
  after: number;
  resolve(events: NumberedEvent[]): void;
  reject(error: unknown): void;
}

async function readFor(db: Db, readers: Reader[]): Promise<void> {
  const values = sql.join(
    readers.map(({ battleId, after }, place) => sql`(${sql.lit(place)}, ${battleId}, ${sql.lit(after)})`),
  );
  const found = await db
    .selectFrom(sql<{ column1: number; column2: string; column3: number }>`(values ${values})`.as("wanted"))
    // As a cross join, because SQLite then keeps this order, and looks each range up in the index.
    .crossJoin("events")
    .select(["column1 as place", "number", "event"])
    .whereRef("battleId", "=", "column2")
    .whereRef("number", ">", "column3")
    .where("number", "<=", sql<number>`column3 + ${sql.lit(PAGE)}`)
    .orderBy("number")
    .execute();
  const pages = readers.map((): NumberedEvent[] => []);
  for (const { place, number, event } of found) pages[place]?.push({ number, event: fromJson(event) });
  for (const [place, { resolve }] of readers.entries()) resolve(pages[place] ?? []);
}

/** Reads a page of a battle's events. One commit wakes hundreds of streams at once, and they share one query. */
export function createEventFeed(db: Db) {
  const waiting: Reader[] = [];

  function readAll(): void {
    while (waiting.length > 0) {
      const readers = waiting.splice(0, READERS_PER_QUERY);
      readFor(db, readers).catch((error: unknown) => {
        for (const { reject } of readers) reject(error);
      });
    }
  }

  return (battleId: string, after: number) =>
    new Promise<NumberedEvent[]>((resolve, reject) => {
      if (waiting.push({ battleId, after, resolve, reject }) === 1) setImmediate(readAll);
    });
}
export type EventFeed = ReturnType<typeof createEventFeed>;
