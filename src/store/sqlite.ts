import {
  type CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type TransactionSettings,
} from "kysely";
import { createThread } from "../config/threads.ts";
import { createExecutor, openDatabase, type Statement } from "./sqlite-connection.ts";

/** One of the two connections, which serves one statement or one transaction at a time. */
interface Lane {
  run<Row>(statement: Statement): Promise<QueryResult<Row>>;
  /** Resolves with the way to give the lane back. */
  take(): Promise<() => void>;
}

function createLane(run: Lane["run"]): Lane {
  let free: Promise<void> = Promise.resolve();
  const take = () =>
    new Promise<() => void>((grant) => {
      free = free.then(() => new Promise((release) => grant(release)));
    });
  return { run, take };
}

/** Sends reads to this thread's connection, and writes and their transactions to the writer's. */
class Route implements DatabaseConnection {
  readonly #lanes: { reads: Lane; writes: Lane };
  #transaction: { lane: Lane; release(): void } | null = null;

  constructor(lanes: { reads: Lane; writes: Lane }) {
    this.#lanes = lanes;
  }

  async begin({ accessMode }: TransactionSettings): Promise<void> {
    const isRead = accessMode === "read only";
    const lane = isRead ? this.#lanes.reads : this.#lanes.writes;
    this.#transaction = { lane, release: await lane.take() };
    // A transaction that reads before it takes the lock fails outright if another process wrote in between.
    await lane.run({ sql: isRead ? "begin" : "begin immediate", parameters: [] });
  }

  async end(sql: "commit" | "rollback"): Promise<void> {
    await this.#transaction?.lane.run({ sql, parameters: [] });
    this.release();
  }

  release(): void {
    this.#transaction?.release();
    this.#transaction = null;
  }

  async executeQuery<Row>({ query, sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    if (this.#transaction) return this.#transaction.lane.run({ sql, parameters });
    const lane = query.kind === "SelectQueryNode" ? this.#lanes.reads : this.#lanes.writes;
    const release = await lane.take();
    return lane.run<Row>({ sql, parameters }).finally(release);
  }

  streamQuery(): never {
    throw new Error("Read a large result a page at a time.");
  }
}

/** A Buffer that crosses threads arrives as a plain Uint8Array. */
function withBuffers<Result extends { rows: Record<string, unknown>[] }>(result: Result): Result {
  for (const row of result.rows) {
    for (const [name, value] of Object.entries(row)) {
      if (value instanceof Uint8Array) row[name] = Buffer.from(value.buffer, value.byteOffset, value.length);
    }
  }
  return result;
}

function createDriver(file: string): Driver {
  const database = openDatabase(file);
  const execute = createExecutor(database);
  const writer = createThread<Statement | "close", QueryResult<never>>("sqlite", file);
  let hasWritten = false;
  const lanes = {
    reads: createLane(async (statement) => execute(statement)),
    writes: createLane(async (statement) => {
      hasWritten = true;
      return withBuffers(await writer.ask(statement));
    }),
  };

  return {
    init: async () => {},
    acquireConnection: async () => new Route(lanes),
    beginTransaction: (route: Route, settings) => route.begin(settings),
    commitTransaction: (route: Route) => route.end("commit"),
    rollbackTransaction: (route: Route) => route.end("rollback"),
    releaseConnection: async (route: Route) => route.release(),
    async destroy() {
      database.close();
      if (hasWritten) await writer.ask("close");
      await writer.close();
    },
  };
}

class AtomicMigrationAdapter extends SqliteAdapter {
  override get supportsTransactionalDdl() {
    return true;
  }
}

export function sqliteDialect(file: string): Dialect {
  return {
    createDriver: () => createDriver(file),
    createAdapter: () => new AtomicMigrationAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
}
