import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { closeLater, openAgentArena, openArena } from "./helpers/arena.ts";
import { cli } from "./helpers/cli.ts";
import { bothRounds, collect } from "./helpers/client.ts";
import { temporaryFolder, writeFiles } from "./helpers/files.ts";
import { startProvider } from "./helpers/provider.ts";

/** Writes what it received into the workspace, and prints a session id of its own. */
const RECORDER = (idField) => `#!/usr/bin/env node
const fs = require("fs");
const args = process.argv.slice(2);
const file = args.join(" ").match(/in the file (\\S+)/)?.[1];
const received = { args, stdin: fs.readFileSync(0, "utf8"), file: file && fs.readFileSync(file, "utf8"), model: process.env.MY_MODEL, url: process.env.MY_URL, hasKey: !!process.env.MY_KEY };
fs.writeFileSync("received.json", JSON.stringify(received) + "\\n");
console.log(JSON.stringify({ ${idField}: "id-of-" + process.env.MY_MODEL }));
console.log("Answer");
`;

async function openRecorders(manifest, idField = "session_id") {
  const variables = { modelEnv: "MY_MODEL", baseUrlEnv: "MY_URL", apiKeyEnv: ["MY_KEY"] };
  const opened = await openAgentArena({
    program: RECORDER(idField),
    manifest: { ...variables, ...manifest },
  });
  const received = async (id, round, side = "a") =>
    JSON.parse((await opened.voter.patch(id, side, `?round=${round}`)).match(/^\+(\{.*)$/m)[1]);
  return { ...opened, received };
}

describe("the command line that a program receives", () => {
  const INIT = ["--yes", "two words", "$HOME;*"];
  const PROMPT = 'Fix `it` $(now); "please"';
  const replayed = expect.stringMatching(/Fix `it`.*Answer.*Again/s);

  test.each([
    ["flag", "continue", "session_id", ["-p", PROMPT, ...INIT], () => ["-p", "Again", "--more"]],
    [
      "flag",
      "resume",
      "session_id",
      ["-p", PROMPT, ...INIT],
      (id) => ["-p", "Again", "--resume", id, "--more"],
    ],
    [
      "exec",
      "resume",
      "thread_id",
      ["exec", ...INIT, PROMPT],
      (id) => ["exec", "--more", "resume", id, "Again"],
    ],
    ["exec", "replay", "session_id", ["exec", ...INIT, PROMPT], () => ["exec", ...INIT, replayed]],
    ["none", "none", "session_id", [...INIT, PROMPT], () => ["--more", "Again"]],
    ["stdin", "replay", "session_id", INIT, () => INIT],
  ])(
    "with promptStyle %s and followupStyle %s",
    async (promptStyle, followupStyle, idField, first, later) => {
      const { voter, run, received } = await openRecorders(
        { promptStyle, followupStyle, initArgs: `--yes "two words" $HOME;*`, followupArgs: ["--more"] },
        idField,
      );
      const { id } = await run(PROMPT);
      await voter.followUp(id, "Again");
      const { sides } = await voter.reveal(id);

      for (const side of ["a", "b"]) {
        const { model, agentVersion } = sides[side].contestant;
        const usesStdin = promptStyle === "stdin";
        expect(await received(id, 1, side)).toEqual({
          args: first,
          stdin: usesStdin ? PROMPT : "",
          model,
          url: "http://127.0.0.1:8787/v1",
          hasKey: true,
        });
        expect(await received(id, 2, side)).toMatchObject({
          args: later(`id-of-${model}`),
          stdin: usesStdin ? replayed : "",
        });
        expect(sides[side].rounds.map(({ text }) => text)).toEqual(["Answer", "Answer"]);
        expect(agentVersion).toMatch(/^sha256:/);
      }
    },
  );

  test("a prompt of 200 KB goes to a file outside the patch, and one that looks like a flag stays a prompt", async () => {
    const { run, received } = await openRecorders({ promptStyle: "none" });
    const long = `${"é".repeat(100_000)} END`;
    const battle = await run(long);
    expect((await received(battle.id, 1)).file).toBe(long);
    expect(bothRounds(battle)[0].changes.files).toHaveLength(1);
    for (const prompt of ["--help", "@file", "/clear"]) {
      expect((await received((await run(prompt)).id, 1)).args).toEqual([`Task:\n${prompt}`]);
    }
  });
});

test("what lies outside the markers is neither shown nor stored, in any round", async () => {
  const program =
    "#!/bin/sh\nprintf 'TopTool v9\\n<<be'; sleep 0.1; printf 'gin>>\\nThe answer\\n<<e'; sleep 0.1; printf 'nd>> TopTool spent 5 tokens\\n'";
  const { arena, voter, run } = await openAgentArena({
    program,
    manifest: { outputStartMarker: "<<begin>>", outputEndMarker: "<<end>>" },
  });
  const { id } = await run("Hello");
  await voter.followUp(id, "Again");
  const battle = await voter.reveal(id);
  expect(battle.sides.a.rounds.map(({ text }) => text)).toEqual(["The answer", "The answer"]);
  expect(
    JSON.stringify([
      await collect(voter.events(id)),
      await arena.db.selectFrom("rounds").selectAll().execute(),
    ]),
  ).not.toContain("TopTool");
});

test("a program is mounted with its runtime: an npm package in the agents folder, and a virtual environment elsewhere", async () => {
  const data = join(temporaryFolder(), "data");
  const modules = writeFiles(join(data, "agents/mine/node_modules"), {
    "tool/package.json": '{ "version": "2.3.4" }',
    "tool/cli.js": '#!/usr/bin/env node\nconsole.log(require("helper"))',
    "helper/index.js": 'module.exports = "From npm"',
  });
  mkdirSync(join(modules, ".bin"));
  symlinkSync("../tool/cli.js", join(modules, ".bin/npm-tool"));

  const venv = join(temporaryFolder(), "venv");
  execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", venv]);
  const packages = execFileSync(
    `${venv}/bin/python`,
    ["-c", "import site; print(site.getsitepackages()[0], end='')"],
    { encoding: "utf8" },
  );
  writeFiles(packages, { "helper.py": 'WORDS = "From pip"' });
  writeFiles(venv, { "bin/pip-tool": `#!${venv}/bin/python\nimport helper\nprint(helper.WORDS)` });

  const agents = ["npm-tool", `${venv}/bin/pip-tool`].map((bin, n) => ({
    organization: "Maker",
    name: `Tool ${n}`,
    bin,
    promptStyle: "none",
    followupStyle: "replay",
  }));
  const voter = await (await openArena({ agents }, { data })).signIn();
  const battle = await voter.reveal((await voter.battle({ arena: "agent" })).id);
  expect(
    bothRounds(battle)
      .map(({ text }) => text)
      .sort(),
  ).toEqual(["From npm", "From pip"]);
  expect(Object.values(battle.sides).map(({ contestant }) => contestant.agentVersion)).toContain("2.3.4");
});

describe("SWE-Agent-Arena's files", () => {
  const FILE = `\ufeff{\r\n\t"website": "https://example.com/tool", "provider": "Acme",\r\n\t"bin": "acme-tool", "promptStyle": "flag", "initArgs": ["--yes"],\r\n\t"followupStyle": "replay", "followupArgs": [], "outputStartMarker": "", "state": "active", "extra": 1\r\n}`;

  test("import as pending, need a provider and a trial, and export unchanged", async () => {
    const cwd = writeFiles(temporaryFolder(), {
      "in/Acme: Tool: Pro.json": FILE,
      "data/agents/acme-tool": "#!/bin/sh\necho fix > fix.txt",
    });
    expect((await cli(["agents", "import", "in"], { cwd })).stdout).toBe("Acme: Tool: Pro: pending\n");
    expect((await cli(["agents", "import", "in"], { cwd })).stdout).toContain("already here");

    const provider = closeLater(await startProvider());
    const admin = await (await openArena({ providers: provider.config }, { data: join(cwd, "data") })).signIn(
      "admin",
    );
    const [{ id, status, proposal }] = (await admin.get("/submissions")).submissions;
    expect({ status, ...proposal }).toMatchObject({
      status: "pending",
      organization: "Acme",
      name: "Tool: Pro",
    });
    for (const step of ["trial", "approve"]) {
      expect((await admin.call("POST", `/submissions/${id}/${step}`)).status).toBe(409);
    }

    await admin.put(`/submissions/${id}/model`, { provider: "openai", model: "some-model" });
    await admin.post(`/submissions/${id}/trial`);
    await expect
      .poll(async () => (await admin.get("/submissions")).submissions[0].review.trial.passed)
      .toBe(true);
    expect((await admin.post(`/submissions/${id}/approve`)).status).toBe("active");

    await cli(["agents", "export", "out"], { cwd });
    expect(readFileSync(join(cwd, "out/Acme: Tool: Pro.json"), "utf8")).toBe(FILE);
  });

  test("one faulty file is named with its field, and none is imported", async () => {
    const cwd = writeFiles(temporaryFolder(), {
      "in/Acme: Good.json": FILE,
      "in/Acme: Odd.json": FILE.replace("flag", "shout"),
    });
    expect(await cli(["agents", "import", "in"], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Acme: Odd.json: "promptStyle"/),
    });
    expect((await cli(["agents", "export", "out"], { cwd })).stdout).toBe("");
  });
});
