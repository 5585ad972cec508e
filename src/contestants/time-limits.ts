import type { Config } from "../config/schema.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { readSetting, writeSetting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";

const DEFAULT_SECONDS: Record<Arena, number> = { chat: 60, agent: 600 };

interface Services {
  store: Store;
  config: Config;
}

/** Rule 4: how long a round may take. The config file wins over the set-up page. */
export async function timeLimit({ store, config }: Services, arena: Arena) {
  const name = `${arena}Seconds` as const;
  const fromConfig = config.limits[name];
  if (fromConfig !== undefined) return { seconds: fromConfig, inConfig: true };

  const setting = await readSetting(store.db, name);
  return { seconds: setting ? Number(setting) : DEFAULT_SECONDS[arena], inConfig: false };
}

export async function setTimeLimit(services: Services, arena: Arena, seconds: number): Promise<void> {
  const name = `${arena}Seconds`;
  if ((await timeLimit(services, arena)).inConfig) {
    throw new ArenaError(409, "in_config", `limits.${name} is set in the config file. Change it there.`);
  }
  await writeSetting(services.store.db, name, String(seconds));
}
