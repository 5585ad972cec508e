import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failStrandedRounds } from "../src/battles/recover-rounds.ts";
import { closeLater, model, OBEDIENT, openArena } from "./helpers/arena.ts";
import { cli, withConfig, work } from "./helpers/cli.ts";
import { bothRounds, collect, createClient } from "./helpers/client.ts";
import { databaseIn } from "./helpers/postgres.ts";
import { createGate, KEY, startProvider } from "./helpers/provider.ts";

const SECRET = { SE_ARENA_SECRET: "made-up-secret-".repeat(3) };
const AGENTS = ["One", "Two"].map((name) => ({
  organization: "Maker",
  name,
  bin: "obedient",
  promptStyle: "flag",
  followupStyle: "continue",
}));

/** A server with no worker, and the ways to add servers and workers that share only its database. */
async function openCluster(more = {}) {
  const provider = closeLater(await startProvider());
  const config = {
    providers: provider.config,
    models: [model("Alpha"), model("Beta")],
    agents: AGENTS,
    ...more,
    database: await databaseIn(process.env.TEST_POSTGRES),
  };
  const addServer = () => openArena(config, { worker: false, env: { PROVIDER_KEY: KEY, ...SECRET } });
  const arena = await addServer();
  async function addWorker({ hasAgent = true, args } = {}) {
    const cwd = withConfig(config, hasAgent ? { "data/agents/bin/obedient": OBEDIENT } : {});
    const worker = closeLater(await work(cwd, { env: SECRET, args }));
    return Object.assign(worker, { workspaces: () => readdirSync(join(cwd, "data/workspaces")) });
  }
  return { provider, config, arena, voter: await arena.signIn("voter"), addServer, addWorker };
}

test("any server streams any battle, and all show the same leaderboard and quota", async () => {
  const { voter, config, addServer, addWorker } = await openCluster({ limits: { battlesPerDay: 3 } });
  const elsewhere = createClient(await addServer(), voter.token);
  const answers = await Promise.all(
    [voter, elsewhere, voter, elsewhere, voter, elsewhere].map((client) =>
      client.call("POST", "/battles", { arena: "chat", prompt: "PRIVATE WORDS" }),
    ),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 201, 429, 429, 429]);

  const { id } = answers.find(({ status }) => status === 201).body;
  const events = collect(elsewhere.events(id));
  const worker = await addWorker({ args: ["--metrics", "0"] });
  await voter.settled(id);
  const { lastEventId } = await voter.reveal(id);
  expect((await events).map((event) => event.id)).toEqual(
    Array.from({ length: lastEventId }, (_, index) => index + 1),
  );
  expect(await elsewhere.get("/leaderboard")).toEqual({ ...(await voter.get("/leaderboard")), votes: 1 });

  const logs = worker.output
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { url } = logs.find(({ msg }) => msg === "Serving metrics");
  await expect
    .poll(async () => (await fetch(url)).text())
    .toMatch(/se_arena_runs_total\{arena="chat",status="done",failure=""\} 6\n.*se_arena_workers 1\n/s);
  expect(worker.output).not.toMatch(new RegExp(`PRIVATE WORDS|${KEY}`));
  expect(await cli(["worker"], { cwd: withConfig(config) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Set SE_ARENA_SECRET"),
  });
});

test("a worker takes only the agents it has, a follow-up goes to its workspace, and another worker rebuilds that when it is gone", async () => {
  const { voter, addWorker } = await openCluster();
  const bare = await addWorker({ hasAgent: false });
  expect(
    (await voter.call("POST", "/battles", { arena: "agent", prompt: "true" })).body.error.message,
  ).toContain("No running worker has this agent");

  const holder = await addWorker();
  const { id } = await voter.battle({ arena: "agent", prompt: "echo 1 > kept; touch ~/in-home; echo Done" });
  const spare = await addWorker();
  for (let n = 0; n < 2; n++)
    expect(bothRounds(await voter.followUp(id, "ls ~")).map(({ text }) => text)).toEqual([
      "in-home",
      "in-home",
    ]);
  expect([bare, holder, spare].map(({ workspaces }) => workspaces().length)).toEqual([0, 1, 0]);

  await holder.kill("SIGKILL");
  for (const { timeline } of bothRounds(await voter.followUp(id, "true")))
    expect(timeline[0].text).toContain("rebuilt");
  expect([spare.workspaces().length, await voter.patch(id, "a")]).toEqual([1, expect.stringContaining("+1")]);
});

test("a frozen worker's rounds are taken over, and it cannot write over them when it comes back", async () => {
  const { provider, voter, addWorker } = await openCluster();
  const [thaw, finish] = [createGate(), createGate()];
  const answer = (name, gate) => () => ({
    text: (async function* () {
      yield `${name} start. `;
      await gate.opened;
      yield `${name} end.`;
    })(),
  });
  const frozen = await addWorker();
  provider.script = answer("Old", thaw);
  const { id } = await voter.start();
  const shows = (text) =>
    voter.until(id, (battle) => bothRounds(battle).every((round) => round.text === text));
  await shows("Old start. ");
  process.kill(frozen.pid, "SIGSTOP");
  closeLater({ close: () => frozen.kill("SIGKILL") });

  provider.script = answer("New", finish);
  await addWorker();
  await shows("New start. ");
  thaw.open();
  process.kill(frozen.pid, "SIGCONT");
  // It has drained only once it has ended its old runs, one way or the other.
  await frozen.kill("SIGTERM");
  finish.open();
  expect(bothRounds(await voter.settled(id)).map(({ text }) => text)).toEqual(
    Array(2).fill("New start. New end."),
  );
  await voter.reveal(id);
  expect(JSON.stringify(await collect(voter.events(id)))).not.toContain("Old end");
});

test("SIGTERM lets a worker finish its rounds, and it takes no more", async () => {
  const { provider, voter, addWorker } = await openCluster();
  const gate = createGate();
  provider.script = () => gate.opened.then(() => ({ text: "Finished" }));
  const worker = await addWorker({ args: ["--metrics", "127.0.0.1:0"] });
  const ready = worker.output.match(/http:[^"]+/)[0].replace("metrics", "ready");
  const { id } = await voter.start();
  await expect.poll(() => provider.calls.length).toBe(2);
  expect((await fetch(ready)).status).toBe(200);

  const exit = worker.kill("SIGTERM");
  await expect.poll(async () => (await fetch(ready)).status).toBe(503);
  const later = await voter.start();
  gate.open();
  expect(await exit).toEqual([0, null]);
  expect(bothRounds(await voter.get(`/battles/${id}`))).toMatchObject(
    Array(2).fill({ status: "done", text: "Finished" }),
  );
  expect(bothRounds(await voter.get(`/battles/${later.id}`))).toMatchObject(
    Array(2).fill({ status: "queued" }),
  );
});

test("a server notices that the last worker has died, and a round that no worker can run fails as nobody's loss", async () => {
  const { arena, voter, addWorker } = await openCluster();
  const worker = await addWorker();
  const { id } = await voter.battle({ arena: "agent", prompt: "echo Done" });
  await worker.kill("SIGKILL");
  await voter.post(`/battles/${id}/messages`, { to: "a", prompt: "echo More" });
  await expect
    .poll(async () => (await voter.get("/session")).arenas.agent.unavailable)
    .toContain("No running worker");
  await failStrandedRounds(arena.services.store, "any", Date.now() + 180_000);
  expect((await voter.settled(id)).sides.a.rounds[1].failure).toBe("arena_error");
});
