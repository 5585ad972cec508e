import Database from "better-sqlite3";
import type { QueryResult } from "kysely";

export interface Statement {
  sql: string;
  parameters: readonly unknown[];
}

/** Set so that a commit is on the disk before it is acknowledged, and readers never wait for a writer. */
export function openDatabase(file: string): Database.Database {
  const database = new Database(file, { timeout: 10_000 });
  database.pragma("journal_mode = WAL");
  database.pragma("synchronous = FULL");
  database.pragma("foreign_keys = ON");
  return database;
}

export function execute<Row>(database: Database.Database, { sql, parameters }: Statement): QueryResult<Row> {
  // SQLite has already rolled back after a full disk, and an error here would hide that cause.
  if (sql === "rollback" && !database.inTransaction) return { rows: [] };
  const statement = database.prepare<[readonly unknown[]], Row>(sql);
  if (statement.reader) return { rows: statement.all(parameters) };
  return { rows: [], numAffectedRows: BigInt(statement.run(parameters).changes) };
}
