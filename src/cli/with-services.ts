import { recordTerms } from "../accounts/terms.ts";
import type { ArenaServices } from "../battles/services.ts";
import type { DataFolder } from "../config/data-folder.ts";
import type { Config } from "../config/schema.ts";
import { activePool } from "../contestants/pool.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { pollForNews } from "../store/bus.ts";
import { newId } from "../store/ids.ts";
import { applyConfig } from "../worker/apply-config.ts";
import { type Closers, createClosers } from "../worker/closers.ts";
import { openServices, type ProcessOptions } from "../worker/open-services.ts";
import { startWorker } from "../worker/worker.ts";
import { createLog } from "./lifetime.ts";
import { openPlace, type PlaceOptions } from "./place.ts";

/** For a command that runs rounds, whether or not a server is up. */
export async function withServices(
  options: PlaceOptions & { isPrivate?: boolean },
  overrides: (folder: DataFolder) => Partial<Config>,
  work: (opened: { services: ArenaServices; secret: string; closers: Closers }) => Promise<void>,
): Promise<void> {
  const { config, folder } = await openPlace(options);
  const closers = createClosers();
  try {
    const own = {
      config: { ...config, ...overrides(folder) },
      folder,
      isPrivate: options.isPrivate ?? false,
      env: process.env,
      log: createLog("error"),
    };
    await work({ ...(await joinOrStandIn(own, closers)), closers });
  } finally {
    await closers.close();
  }
}

/** Agents, unless only the chat arena has real contestants. */
export async function usualArena({ store }: ArenaServices): Promise<Arena> {
  const [chat, agent] = [await activePool(store.db, "chat"), await activePool(store.db, "agent")];
  return agent.practice && !chat.practice ? "chat" : "agent";
}

/**
 * For a command. Beside a running arena it leaves the pool and the work to that, and otherwise does both itself.
 * A private one runs its own battle here if it can, where the person's files are, and never anyone else's.
 */
async function joinOrStandIn(options: ProcessOptions & { isPrivate: boolean }, closers: Closers) {
  const { services: opened, secret, mayWork } = await openServices(options, closers);
  const { db, bus } = opened.store;
  const hasWorkers =
    opened.workers === "shared" &&
    (await db.selectFrom("workers").select("id").where("state", "=", "open").executeTakeFirst());
  const isAlone = mayWork && !hasWorkers;
  const services: ArenaServices =
    options.isPrivate && mayWork ? { ...opened, workers: "own", privateWorker: newId() } : opened;
  await (isAlone ? applyConfig(services) : recordTerms(services));
  closers.add(isAlone || services.privateWorker ? (await startWorker(services)).close : pollForNews(bus));
  return { services, secret };
}
