import { EventEmitter } from "node:events";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { recordTerms } from "../accounts/terms.ts";
import { checkSpec } from "../agents/readiness.ts";
import type { BattleServices } from "../battles/services.ts";
import { type DataFolder, storeLocation } from "../config/data-folder.ts";
import type { Config } from "../config/schema.ts";
import { loadSecret } from "../config/secret.ts";
import { listedContestants, syncPool } from "../contestants/entries.ts";
import { createProviders } from "../contestants/providers.ts";
import { createLeaderboard } from "../leaderboard/leaderboard.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { labelOf } from "../protocol/vocabulary.ts";
import { createRepositories } from "../repos/repositories.ts";
import { removeTree } from "../sandbox/box.ts";
import { createSandbox } from "../sandbox/sandbox.ts";
import { pollForNews } from "../store/bus.ts";
import { newId } from "../store/ids.ts";
import { takeProcessFolder } from "../store/process-folder.ts";
import { requireSameSecret } from "../store/secret-check.ts";
import { openStore } from "../store/store.ts";
import { startWorker } from "./worker.ts";

export interface ProcessOptions {
  config: Config;
  folder: DataFolder;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

/** What has been opened, to be closed in the opposite order. */
export function createClosers() {
  const closers: (() => unknown)[] = [];
  return {
    add: (...more: (() => unknown)[]) => void closers.push(...more),
    async close(): Promise<void> {
      for (const closer of closers.splice(0).reverse()) await closer();
    },
  };
}
export type Closers = ReturnType<typeof createClosers>;

/** What every kind of process has: a server, a worker, or a command that holds battles. */
export async function openServices({ config, env, log, ...options }: ProcessOptions, closers: Closers) {
  const { folder, isFirst, release } = await takeProcessFolder(options.folder);
  closers.add(release);
  for (const leftover of await readdir(folder.scratch)) await removeTree(join(folder.scratch, leftover));

  const secret = await loadSecret(folder, env);
  const location = storeLocation(config, folder, env);
  const store = await openStore(location);
  const providers = createProviders({ store, config, secret, env });
  const leaderboard = createLeaderboard(location);
  closers.add(store.close, providers.close, leaderboard.close);
  const isShared = store.kind === "postgres";
  await requireSameSecret(store.db, secret, { mayReplace: !isShared && isFirst });
  const repositories = createRepositories(config, folder, env);
  closers.add(repositories.close);

  const sandbox = await createSandbox(config.sandbox, folder);
  const services: BattleServices = {
    config,
    folder,
    log,
    store,
    providers,
    leaderboard,
    repositories,
    sandbox,
    events: new EventEmitter(),
    workers: isShared ? "shared" : "own",
  };
  // A SQLite arena has one worker, in the process that came first.
  return { services, secret, mayWork: isShared || isFirst };
}

/** Makes the store follow the config, once it is sure that none of its contestants is set up wrongly. */
export async function applyConfig(services: BattleServices): Promise<void> {
  const { config } = services;
  const listed = listedContestants(config);
  for (const entry of listed) {
    await checkSpec(services, entry.spec).catch((error: unknown) => {
      if (!(error instanceof ArenaError)) throw error;
      throw new ArenaError(400, error.code, `"${labelOf(entry)}" in the config: ${error.message}`);
    });
  }
  if (config.guardrail) await services.providers.get(config.guardrail.provider);
  await recordTerms(services);
  await syncPool(services.store, listed);
}

/**
 * For a command. Beside a running arena it leaves the pool and the work to that, and otherwise does both itself.
 * A private one runs its own battle here if it can, where the person's files are, and never anyone else's.
 */
export async function joinOrStandIn(options: ProcessOptions & { isPrivate: boolean }, closers: Closers) {
  const { services: opened, secret, mayWork } = await openServices(options, closers);
  const { db, bus } = opened.store;
  const hasWorkers =
    opened.workers === "shared" &&
    (await db.selectFrom("workers").select("id").where("state", "=", "open").executeTakeFirst());
  const isAlone = mayWork && !hasWorkers;
  const services: BattleServices =
    options.isPrivate && mayWork ? { ...opened, workers: "own", privateWorker: newId() } : opened;
  await (isAlone ? applyConfig(services) : recordTerms(services));
  closers.add(isAlone || services.privateWorker ? (await startWorker(services)).close : pollForNews(bus));
  return { services, secret };
}

export function requirePostgres({ store }: BattleServices, what: string): void {
  if (store.kind === "postgres") return;
  throw new ArenaError(
    400,
    "needs_postgres",
    `${what} needs \`database: postgres://…\` in the config. On SQLite, \`serve\` runs the rounds itself.`,
  );
}
