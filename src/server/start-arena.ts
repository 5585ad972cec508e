import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import type { Logger } from "pino";
import { createAuth } from "../accounts/auth.ts";
import { createIdentityProviders } from "../accounts/identity-providers.ts";
import { recordTerms } from "../accounts/terms.ts";
import { checkSpec } from "../agents/readiness.ts";
import type { DataFolder } from "../config/data-folder.ts";
import type { Config } from "../config/schema.ts";
import { loadSecret } from "../config/secret.ts";
import { createThread } from "../config/threads.ts";
import { listedContestants, syncPool } from "../contestants/entries.ts";
import { createProviders } from "../contestants/providers.ts";
import { createLeaderboard } from "../leaderboard/leaderboard.ts";
import { AUDIENCE } from "../leaderboard/ledger.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { labelOf } from "../protocol/vocabulary.ts";
import { createRepositories } from "../repos/repositories.ts";
import { removeTree } from "../sandbox/box.ts";
import { createSandbox } from "../sandbox/sandbox.ts";
import { lockDataFolder } from "../store/sqlite.ts";
import { openStore } from "../store/store.ts";
import { startWorker } from "../worker/worker.ts";
import { createApp } from "./app.ts";
import { isLoopback } from "./guards.ts";
import { type Address, listen } from "./listen.ts";
import type { ServerServices } from "./services.ts";

/** What an arena that strangers can reach has, unless its host sets others. */
const PUBLIC_LIMITS = { battlesAtOnce: 3, promptsPerMinute: 20, requestsPerMinute: 1200 };

export interface ArenaOptions extends Address {
  config: Config;
  folder: DataFolder;
  env: NodeJS.ProcessEnv;
  log: Logger;
}

export interface RunningArena {
  services: ServerServices;
  /** Where this process listens, which a proxy may hide behind `services.url`. */
  localUrl: string;
  close(): Promise<void>;
}

/** Enters the config's contestants, once it is sure that none of them is set up wrongly. */
async function loadPool(services: ServerServices): Promise<void> {
  const listed = listedContestants(services.config);
  for (const entry of listed) {
    await checkSpec(services, entry.spec).catch((error: unknown) => {
      if (!(error instanceof ArenaError)) throw error;
      throw new ArenaError(400, error.code, `"${labelOf(entry)}" in the config: ${error.message}`);
    });
  }
  await syncPool(services.store, listed);
}

/** Puts the parts together, and starts the server and its worker. */
export async function startArena({
  config,
  folder,
  env,
  log,
  ...address
}: ArenaOptions): Promise<RunningArena> {
  const closers: (() => unknown)[] = [];
  const close = async () => {
    for (const closer of closers.splice(0).reverse()) await closer();
  };

  try {
    const { server, url: localUrl } = await listen(address);
    const hangUp = () => server.close().closeAllConnections();
    closers.push(hangUp);
    closers.push(lockDataFolder(folder));
    for (const leftover of await readdir(folder.scratch)) await removeTree(join(folder.scratch, leftover));

    const secret = await loadSecret(folder, env);
    const store = await openStore(folder.database);
    const providers = createProviders({ store, config, secret, env });
    const leaderboard = createLeaderboard(folder.database);
    closers.push(store.close, providers.close, leaderboard.close);
    const repositories = createRepositories(config, folder, env);
    const scrubber = createThread("scrub");
    closers.push(repositories.close, scrubber.close);

    const url = config.publicUrl ? new URL(config.publicUrl).origin : localUrl;
    const isPublic = config.publicUrl !== undefined || !isLoopback(address.host);
    const services: ServerServices = {
      ...{ folder, log, store, providers, leaderboard, url, isPublic, secret, scrubber },
      config: isPublic ? { ...config, limits: { ...PUBLIC_LIMITS, ...config.limits } } : config,
      identityProviders: createIdentityProviders({ config, env, secret, url }),
      sandbox: await createSandbox(config.sandbox, folder),
      repositories,
      auth: createAuth({ db: store.db, secret, url }),
      signUp: config.signUp ?? (isPublic ? "invitation" : "open"),
    };
    await recordTerms(services);
    await loadPool(services);
    if (config.guardrail) await providers.get(config.guardrail.provider);
    // Reads all the votes now, so that no request has to wait for that.
    await leaderboard.board({ arena: "chat", audience: AUDIENCE.public });

    closers.push((await startWorker(services)).close, hangUp);
    server
      .removeAllListeners("request")
      .on("request", getRequestListener(createApp(services).fetch, { overrideGlobalObjects: false }));
    return { services, localUrl, close };
  } catch (error) {
    await close();
    throw error;
  }
}
