import { Kysely, Migrator } from "kysely";
import { ArenaError, messageOf } from "../protocol/arena-error.ts";
import { type Bus, createLocalBus, type Topic } from "./bus.ts";
import { migrations } from "./migrations/index.ts";
import { sqliteDialect } from "./sqlite.ts";
import type { Tables } from "./tables.ts";

export type Db = Kysely<Tables>;

/** A transaction. What it publishes goes out only after it has committed. */
export interface Write {
  db: Db;
  publish(topic: Topic): void;
  /** Waits until no other transaction holds this name, and holds it to the end. */
  lock(name: string): Promise<void>;
}

export interface Store {
  /** For single statements. Inside `read` or `write`, use only the `db` that they hand over. */
  db: Db;
  bus: Bus;
  /** Runs several queries against one moment. */
  read<T>(work: (db: Db) => Promise<T>): Promise<T>;
  write<T>(work: (write: Write) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** Connects to a store whose schema is already current. */
export function connectStore(file: string): Store {
  const db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
  const bus = createLocalBus();
  return {
    db,
    bus,
    read: (work) =>
      db.transaction().setAccessMode("read only").setIsolationLevel("repeatable read").execute(work),
    async write(work) {
      const topics = new Set<Topic>();
      const publish = (topic: Topic) => void topics.add(topic);
      // SQLite has one writer at a time.
      const lock = async () => {};
      const result = await db
        .transaction()
        .execute((transaction) => work({ db: transaction, publish, lock }));
      for (const topic of topics) bus.publish(topic);
      return result;
    },
    close: () => db.destroy(),
  };
}

/** Opens the store, creating it or bringing its schema up to date. */
export async function openStore(file: string): Promise<Store> {
  try {
    const store = connectStore(file);
    const migrator = new Migrator({ db: store.db, provider: { getMigrations: async () => migrations } });
    const { error } = await migrator.migrateToLatest();
    if (!error) return store;
    await store.close();
    throw error;
  } catch (error) {
    const isNewer = messageOf(error).includes("previously executed migration");
    const cause = isNewer ? "a newer release wrote it. Upgrade SE Arena" : messageOf(error);
    throw new ArenaError(500, "store_unusable", `Cannot open the store ${file}: ${cause}.`, { cause: error });
  }
}
