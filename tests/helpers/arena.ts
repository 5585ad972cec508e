import { join } from "node:path";
import { pino } from "pino";
import { ensurePerson } from "../../src/accounts/people.ts";
import { acceptTerms } from "../../src/accounts/terms.ts";
import { createApiToken } from "../../src/accounts/tokens.ts";
import { openDataFolder } from "../../src/config/data-folder.ts";
import { Config } from "../../src/config/schema.ts";
import { startArena } from "../../src/server/start-arena.ts";
import { closeLater } from "./cleanup.ts";
import { createClient } from "./client.ts";
import { temporaryFolder, writeFiles } from "./files.ts";
import { FORGE_TOKEN } from "./forge.ts";
import { databaseFor } from "./postgres.ts";
import { KEY, startProvider } from "./provider.ts";

export { closeLater };

/** The real arena, in this process, on a free port and with a data folder of its own. */
export async function openArena(
  config = {},
  { data = join(temporaryFolder(), "data"), agents, ...options } = {},
) {
  const logs = [];
  const folder = { ...(await openDataFolder(data)), ...(agents && { agents }) };
  const database = "database" in config ? config.database : await databaseFor(data);
  const started = await startArena({
    config: Config.parse({ selfMatchShare: 0, ...config, database }),
    folder,
    env: { PROVIDER_KEY: KEY, FORGE_TOKEN, CLIENT_SECRET: "made-up-client-secret" },
    log: pino({}, { write: (line) => logs.push(line) }),
    host: "127.0.0.1",
    port: 0,
    ...options,
  });

  const { db } = started.services.store;
  const arena = { ...started, url: started.localUrl, data, database, folder, db, logs, place: { data } };
  arena.anyone = createClient(arena);
  arena.signIn = async (role = "member", { terms = true } = {}) => {
    const person = await ensurePerson(db, {
      email: `${role}-${crypto.randomUUID().slice(0, 8)}@example.com`,
      role,
    });
    if (terms) await acceptTerms(started.services, person.id);
    const token = await createApiToken(db, person.id);
    return Object.assign(createClient(arena, token), { person, token });
  };
  return closeLater(arena);
}

export const model = (name, provider = "openai", more = {}) => ({
  organization: "Maker",
  name,
  provider,
  id: `${name.toLowerCase()}-model`,
  ...more,
});

/** An arena of chat models on a scripted provider, and a member to play in it. */
export async function openChatArena(config = {}, options = {}) {
  const provider = closeLater(await startProvider());
  const arena = await openArena(
    { providers: provider.config, models: [model("Alpha"), model("Beta")], ...config },
    options,
  );
  return { provider, arena, voter: await arena.signIn() };
}

/** An agent that runs the voter's words as a shell script, so that a test can make an agent do anything. */
export const OBEDIENT = `#!/bin/bash\nprintf %s "$2" > /tmp/prompt\nexec bash -c "$(sed '/^The text in the data-\\|^<data-/,/^<.data-/d' /tmp/prompt)"\n`;

/** An arena in which two manifest agents run one program, with a folder for local repositories. */
export async function openAgentArena({ program = OBEDIENT, manifest = {}, ...config } = {}) {
  const root = temporaryFolder();
  writeFiles(root, { "bin/test-agent": program, "code/.keep": "" });
  const provider = closeLater(await startProvider());
  const shared = {
    organization: "Maker",
    bin: join(root, "bin/test-agent"),
    promptStyle: "flag",
    followupStyle: "continue",
    provider: "openai",
  };
  const agents = ["Alpha", "Beta"].map((name) => ({
    ...shared,
    name,
    model: `${name.toLowerCase()}-model`,
    ...manifest,
  }));
  const code = join(root, "code");
  const arena = await openArena({ providers: provider.config, agents, localRepositories: [code], ...config });
  const voter = await arena.signIn();
  return {
    provider,
    arena,
    voter,
    code,
    run: (prompt, task = {}) => voter.battle({ arena: "agent", prompt, ...task }),
  };
}
