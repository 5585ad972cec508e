// Every priced call first holds its worst case against the day's budget and its task set's, in the store, so
// no number of simultaneous calls, on any number of machines, can pass either.

import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "../config/schema.ts";
import { dayOf } from "../protocol/time.ts";
import { newId } from "../store/ids.ts";
import type { Db, Store, Write } from "../store/store.ts";
export const GUARDRAIL = "guardrail";
/** A hold this old was left by a process that died, and nobody waits for it. */
const HOLD_MS = 10 * 60_000;
const WAIT_MS = 20_000;
const LOOK_INTERVAL_MS = 200;
const SETTLE_TRIES = 100;
const SETTLE_RETRY_MS = 3000;

/** Who is paid, and from which task set's budget beside the arena's. */
export interface Account {
  payee: string;
  set?: { id: string; budget: number | null } | undefined;
}

/** Dollars that are free now, and that will be at most once the calls in flight have ended. */
interface Room {
  now: number;
  later: number;
}

async function roomIn(db: Db, unspent: number, holder: ["day" | "setId", string]): Promise<Room> {
  const holds = await db
    .selectFrom("holds")
    .select(["dollars", "expiresAt"])
    .where(holder[0], "=", holder[1])
    .execute();
  const total = (some: typeof holds) => some.reduce((sum, { dollars }) => sum + dollars, 0);
  const abandoned = holds.filter(({ expiresAt }) => expiresAt < Date.now());
  return { now: unspent - total(holds), later: unspent - total(abandoned) };
}

export async function roomToday(db: Db, dollarsPerDay = Infinity): Promise<Room> {
  const day = dayOf(Date.now());
  const { spent } = await db
    .selectFrom("spending")
    .select((eb) => eb.fn.sum<number | null>("dollars").as("spent"))
    .where("day", "=", day)
    .executeTakeFirstOrThrow();
  return roomIn(db, dollarsPerDay - (spent ?? 0), ["day", day]);
}

async function pay({ db }: Write, { payee, set }: Account, day: string, dollars: number): Promise<void> {
  await db
    .insertInto("spending")
    .values({ day, payee, dollars })
    .onConflict((conflict) =>
      conflict
        .columns(["day", "payee"])
        .doUpdateSet((eb) => ({ dollars: eb("spending.dollars", "+", dollars) })),
    )
    .execute();
  if (set)
    await db
      .updateTable("taskSets")
      .set((eb) => ({ spent: eb("spent", "+", dollars) }))
      .where("id", "=", set.id)
      .execute();
}

async function roomInSet(db: Db, setId: string): Promise<Room> {
  const { budget, spent } = await db
    .selectFrom("taskSets")
    .select(["budget", "spent"])
    .where("id", "=", setId)
    .executeTakeFirstOrThrow();
  return roomIn(db, (budget ?? Infinity) - spent, ["setId", setId]);
}

export interface Hold {
  dollars: number;
  settle(spent: number): Promise<void>;
}

/** What a round or a guardrail's call spends from. */
export function openPurse({ store, config }: { store: Store; config: Config }, account: Account) {
  const { dollarsPerDay } = config.limits;
  const isLimited = dollarsPerDay !== undefined || typeof account.set?.budget === "number";

  function holdOf(id: string, day: string, dollars: number): Hold {
    async function record(write: Write, spent: number): Promise<void> {
      if (isLimited) await write.lock("budget");
      const isPaid =
        isLimited &&
        !(await write.db.deleteFrom("holds").where("id", "=", id).returning("id").executeTakeFirst());
      if (!isPaid) await pay(write, account, day, spent);
    }
    /** No answer waits for a store that is down. Until a try succeeds the hold stays taken, which errs on the safe side. */
    async function settle(spent: number, triesLeft = SETTLE_TRIES): Promise<void> {
      await store
        .write((write) => record(write, spent))
        .catch(() => {
          if (triesLeft > 0) setTimeout(() => void settle(spent, triesLeft - 1), SETTLE_RETRY_MS).unref();
        });
    }
    return { dollars, settle };
  }

  async function tryToHold(
    write: Write,
    range: { least: number; most: number },
  ): Promise<Hold | "wait" | null> {
    await write.lock("budget");
    const rooms = [await roomToday(write.db, dollarsPerDay)];
    if (account.set) rooms.push(await roomInSet(write.db, account.set.id));
    const dollars = Math.min(range.most, ...rooms.map(({ now }) => now));
    if (dollars < range.least) return rooms.every(({ later }) => later >= range.least) ? "wait" : null;

    const hold = { id: newId(), day: dayOf(Date.now()), dollars, expiresAt: Date.now() + HOLD_MS };
    await write.db
      .insertInto("holds")
      .values({ ...hold, setId: account.set?.id ?? null })
      .execute();
    return holdOf(hold.id, hold.day, dollars);
  }

  return {
    isLimited,
    /** An answer is never cut shorter than this for want of money, since that would count against its contestant. */
    answerTokens: config.limits.answerTokens,

    /** Holds as much of a range of dollars as there is. Null if that is less than its least. */
    async hold(range: { least: number; most: number }): Promise<Hold | null> {
      if (!isLimited) return holdOf("", dayOf(Date.now()), range.most);
      for (const until = Date.now() + WAIT_MS; Date.now() < until; await sleep(LOOK_INTERVAL_MS)) {
        const hold = await store.write((write) => tryToHold(write, range));
        if (hold !== "wait") return hold;
      }
      return null;
    },
  };
}
export type Purse = ReturnType<typeof openPurse>;
