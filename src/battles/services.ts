import type { Logger } from "pino";
import type { DataFolder } from "../config/data-folder.ts";
import type { Config } from "../config/schema.ts";
import type { Providers } from "../contestants/providers.ts";
import type { Leaderboard } from "../leaderboard/leaderboard.ts";
import type { Repositories } from "../repos/repositories.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Store } from "../store/store.ts";

/** What it takes to hold battles. */
export interface BattleServices {
  config: Config;
  log: Logger;
  folder: DataFolder;
  store: Store;
  providers: Providers;
  sandbox: Sandbox;
  repositories: Repositories;
  leaderboard: Leaderboard;
}
