import type { BattleServices } from "../battles/services.ts";
import type { DataFolder } from "../config/data-folder.ts";
import type { Config } from "../config/schema.ts";
import { activePool } from "../contestants/pool.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { type Closers, createClosers, joinOrStandIn } from "../worker/open-services.ts";
import { createLog } from "./lifetime.ts";
import { openPlace, type PlaceOptions } from "./place.ts";

/** For a command that runs rounds, whether or not a server is up. */
export async function withServices(
  options: PlaceOptions & { isPrivate?: boolean },
  overrides: (folder: DataFolder) => Partial<Config>,
  work: (opened: { services: BattleServices; secret: string; closers: Closers }) => Promise<void>,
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
export async function usualArena({ store }: BattleServices): Promise<Arena> {
  const [chat, agent] = [await activePool(store.db, "chat"), await activePool(store.db, "agent")];
  return agent.practice && !chat.practice ? "chat" : "agent";
}
