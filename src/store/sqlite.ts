import Database from "better-sqlite3";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  SqliteAdapter,
  SqliteDriver,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type TransactionSettings,
} from "kysely";
import { ArenaError, hasCode } from "../protocol/arena-error.ts";

class LockFirstDriver extends SqliteDriver {
  // A transaction that reads before it writes fails outright if another process wrote in between.
  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings) {
    const begin = settings?.accessMode === "read only" ? "begin" : "begin immediate";
    await connection.executeQuery(CompiledQuery.raw(begin));
  }

  // SQLite has already rolled back after a full disk, and saying so again would hide that cause.
  override async rollbackTransaction(connection: DatabaseConnection) {
    await super.rollbackTransaction(connection).catch((error: unknown) => {
      if (!String(error).includes("no transaction is active")) throw error;
    });
  }
}

class AtomicMigrationAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl() {
    return true;
  }
}

/** SQLite, set so that a commit is on the disk before it is acknowledged. */
export function sqliteDialect(file: string): Dialect {
  const database = new Database(file, { timeout: 10_000 });
  database.pragma("journal_mode = WAL");
  database.pragma("synchronous = FULL");
  database.pragma("foreign_keys = ON");
  return {
    createDriver: () => new LockFirstDriver({ database }),
    createAdapter: () => new AtomicMigrationAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
}

/**
 * Keeps a second server off a data folder, where it would rerun the first one's rounds.
 * The system frees the lock however the process ends. Returns the way to free it sooner.
 */
export function lockDataFolder(folder: { root: string; lock: string }): () => void {
  const lock = new Database(folder.lock, { timeout: 0 });
  try {
    lock.exec("begin exclusive");
  } catch (error) {
    lock.close();
    if (!hasCode(error, "SQLITE_BUSY")) throw error;
    const message = `Another arena is serving from ${folder.root}. Stop it, or pass another --data folder.`;
    throw new ArenaError(409, "already_serving", message);
  }
  return () => void lock.close();
}
