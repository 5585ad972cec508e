import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { closeLater, model } from "./helpers/arena.ts";
import { cli, processesWith, serve, signIn, uniqueSleep, withConfig } from "./helpers/cli.ts";
import { bothRounds, collect, createClient } from "./helpers/client.ts";
import { temporaryFolder } from "./helpers/files.ts";
import { serveOnLoopback } from "./helpers/loopback.ts";
import { startProvider } from "./helpers/provider.ts";

describe("bad input gets one message and no stack", () => {
  const PROVIDER = 'providers: { p: { protocol: openai, baseUrl: "http://127.0.0.1:9/v1" } }\n';
  test.each([
    ["modles: []", /arena.yaml: Unknown key "modles"/],
    ["limits: { chatSecs: 5 }", /Unknown key "limits.chatSecs"/],
    ["limits: { chatSeconds: soon }", /"limits.chatSeconds": .*number/],
    ["models:\n  - [unclosed", /not valid YAML.*line 2/],
    ["agents: [{ organization: A, name: B, bin: x, promptStyle: flag }]", /agents\[0\].followupStyle/],
    [
      "models: [{ organization: A, name: B, provider: nope, id: x }]",
      /"A: B" in the config: There is no provider named "nope"/,
    ],
    [
      `${PROVIDER}agents: [{ organization: A, name: B, preset: clod, provider: p, model: x }]`,
      /no preset "clod"/,
    ],
    [
      `${PROVIDER}agents: [{ organization: A, name: B, preset: claude, provider: p, model: x }]`,
      /Claude Code needs the Messages API/,
    ],
    [
      `${PROVIDER}limits: { roundDollars: 1 }\nagents: [{ organization: A, name: B, preset: codex, provider: p, model: x }]`,
      /has no price/,
    ],
    [
      `${PROVIDER.replace(" } }", ", apiKeyEnv: UNSET_KEY } }")}models: [{ organization: A, name: B, provider: p, id: x }]`,
      /UNSET_KEY, which is not set/,
    ],
  ])("the config %j", async (config, message) => {
    const { code, stdout, stderr } = await cli(["serve", "--port", "0"], { cwd: withConfig(config) });
    expect({ code, stdout, lines: stderr.trim().split("\n").length }).toEqual({
      code: 1,
      stdout: "",
      lines: 1,
    });
    expect(stderr).toMatch(message);
  });

  test("a busy port, a data folder in use, a missing config and a bad address", async () => {
    const cwd = temporaryFolder();
    const port = closeLater(await serveOnLoopback(() => {})).host.split(":")[1];
    expect(await cli(["serve", "--port", port], { cwd })).toMatchObject({
      code: 1,
      stderr: `Port ${port} is in use. Stop what is using it, or choose another with --port.\n`,
    });
    closeLater(await serve(cwd));
    expect((await cli(["serve", "--port", "0"], { cwd })).stderr).toMatch(/^Another arena, or a command/);
    expect((await cli(["doctor", "--config", "none.yaml"], { cwd })).stderr).toMatch(
      /^Cannot read the config file none.yaml/,
    );
    expect((await cli(["token", "nobody"], { cwd })).stderr).toBe(
      '"nobody": That is not an e-mail address.\n',
    );
  });
});

test("`token` prints only a token, with or without a server, and an account keeps its role", async () => {
  const cwd = withConfig("\ufeff# Nothing yet\r\nmodels:\r\n");
  const first = await cli(["token", "Dev@Example.com", "--role", "member"], { cwd });
  const server = closeLater(await serve(cwd));
  const second = await cli(["token", "dev@example.com", "--role", "admin"], { cwd });
  for (const { stdout } of [first, second]) {
    expect(stdout).toMatch(/^sea_\w+\n$/);
    expect((await createClient(server, stdout.trim()).get("/session")).person).toMatchObject({
      email: "dev@example.com",
      role: "member",
    });
  }
  expect(["data", "data/secret"].map((path) => statSync(join(cwd, path)).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
});

test("`doctor` says what is wrong and how to mend it", async () => {
  const { config: providers } = closeLater(await startProvider());
  const agents = [{ organization: "OpenAI", name: "Codex", preset: "codex", provider: "openai", model: "m" }];
  const cwd = withConfig({ providers: { openai: providers.openai }, models: [model("Alpha")], agents });

  const { code, stdout } = await cli(["doctor"], { cwd });
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /ok +Git.*\nok +Sandbox.*\nok +Provider openai: answers, and lists 2 models\nok +Maker: Alpha.*\nFAIL +OpenAI: Codex: .*agents install codex/,
  );
  expect((await cli(["doctor"], { cwd, env: { PROVIDER_KEY: "sk-wrong" } })).stdout).toMatch(
    /FAIL +Provider openai: "openai" refused the key/,
  );
  expect((await cli(["doctor"], { cwd: temporaryFolder() })).code).toBe(0);
});

test("without a sandbox, chat works and the agent arena says why it does not", async () => {
  const cwd = temporaryFolder();
  const server = closeLater(await serve(cwd, { env: { PATH: cwd } }));
  const client = await signIn(cwd, server);
  expect(server.output).toContain("The agent arena is closed");
  expect(await client.call("POST", "/battles", { arena: "agent", prompt: "Hi" })).toMatchObject({
    status: 503,
    body: { error: { message: expect.stringContaining("apt-get install bubblewrap") } },
  });
  expect(bothRounds(await client.battle())).toMatchObject([{ status: "done" }, { status: "done" }]);
});

describe("the end of the server", () => {
  test("by kill -9 loses no acknowledged vote, and counts none twice", async () => {
    const provider = closeLater(await startProvider());
    const cwd = withConfig({
      providers: provider.config,
      models: [model("Alpha"), model("Beta")],
      selfMatchShare: 0,
    });
    const target = closeLater(await serve(cwd));
    const client = await signIn(cwd, target);
    const ids = (await Promise.all(Array.from({ length: 30 }, () => client.battle()))).map(({ id }) => id);

    const acknowledged = { voted: [], revealed: [] };
    let killed;
    await Promise.allSettled(
      ids.map(async (id, index) => {
        await client.put(`/battles/${id}/vote`, { outcome: "b" });
        acknowledged.voted.push(id);
        if (index % 2 === 0) return;
        await client.post(`/battles/${id}/reveal`, {});
        if (acknowledged.revealed.push(id) === 5) killed = target.kill("SIGKILL");
      }),
    );
    await killed;
    Object.assign(target, await serve(cwd));

    const battles = new Map(
      await Promise.all(ids.map(async (id) => [id, await client.get(`/battles/${id}`)])),
    );
    for (const id of acknowledged.voted) expect(battles.get(id).vote).toBe("b");
    for (const id of acknowledged.revealed) expect(battles.get(id).state).toBe("revealed");
    expect((await client.get("/leaderboard")).votes).toBe(
      [...battles.values()].filter(({ state }) => state === "revealed").length,
    );
  });

  test.each(["SIGKILL", "SIGINT"])(
    "by %s in mid-round leaves no process behind, and the round is rerun from where the last one ended",
    async (signal) => {
      const provider = closeLater(await startProvider(() => ({ text: "Before", ending: "hang" })));
      const sleep = uniqueSleep();
      const agents = ["A", "B"].map((name) => ({
        organization: "Maker",
        name,
        bin: "./agent",
        promptStyle: "none",
        followupStyle: "none",
      }));
      // Only a follow-up sent as it is hangs. After the restart it arrives inside the replayed conversation.
      const program = `#!/bin/sh\necho line >> log\ntest "$1" = Hang && sleep ${sleep}\nwc -l < log`;
      const cwd = withConfig(
        { providers: provider.config, models: [model("Alpha"), model("Beta")], agents },
        { agent: program },
      );
      const target = closeLater(await serve(cwd));
      const client = await signIn(cwd, target);

      const chat = await client.start();
      const agent = await client.battle({ arena: "agent" });
      await client.post(`/battles/${agent.id}/messages`, { to: "both", prompt: "Hang" });
      await client.until(chat.id, (battle) => bothRounds(battle).every(({ text }) => text === "Before"));
      await expect.poll(() => processesWith(sleep)).toHaveLength(2);

      await target.kill(signal);
      await expect.poll(() => processesWith(sleep)).toEqual([]);
      provider.script = () => ({ text: "After" });
      Object.assign(target, await serve(cwd));

      expect(bothRounds(await client.settled(chat.id))).toMatchObject(
        Array(2).fill({ status: "done", text: "After" }),
      );
      expect(bothRounds(await client.settled(agent.id))).toMatchObject(
        Array(2).fill({ status: "done", text: "2" }),
      );
      const { counted, lastEventId } = await client.reveal(chat.id);
      expect([counted, (await collect(client.events(chat.id))).length]).toEqual([true, lastEventId]);
      expect(readdirSync(join(cwd, "data/scratch"))).toEqual([]);
    },
  );
});

test.each([
  ["export", "out"],
  ["agents", "export", "out"],
])("`%s %s` says when there is no arena here", async (...args) => {
  expect(await cli(args, { cwd: temporaryFolder() })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no arena in"),
  });
});
