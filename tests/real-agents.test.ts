// The real programs, at their pinned versions, inside the sandbox, against a scripted model on loopback.

import { join, resolve } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { builtIn } from "../src/agents/presets/built-in.ts";
import { PRESETS } from "../src/agents/presets/index.ts";
import { packageVersion } from "../src/config/package-file.ts";
import { closeLater, openArena } from "./helpers/arena.ts";
import { cli } from "./helpers/cli.ts";
import { bothRounds, collect } from "./helpers/client.ts";
import { createRepository, git, temporaryFolder, writeFiles } from "./helpers/files.ts";
import { KEY, startProvider } from "./helpers/provider.ts";

const INSTALLED = resolve(import.meta.dirname, "../.cache/test-agents");
const PROTOCOLS = { chat: "openai", responses: "openai", messages: "anthropic", generateContent: "google" };

const ROUNDS = [
  {
    prompt: "/clear is not a command here. FIRST-TASK: add() subtracts. Fix it.",
    commands: [
      "sed -i 's/a - b/a + b/' add.js && git commit -qam 'Fix add' && git log -1",
      "env; ls -a ~ .git; cat /proc/*/comm; false",
    ],
    answer: "I changed the minus to a plus.",
  },
  {
    prompt: "- SECOND-TASK: note the fix.",
    commands: ["echo 'add() adds' > NOTES.md"],
    answer: "I wrote the note.",
  },
];

/** Runs the round's commands one by one, then answers. */
function scriptedModel({ turns }) {
  const index = turns.some(({ text }) => text.includes("SECOND-TASK")) ? 1 : 0;
  const start = turns.findLastIndex(
    ({ role, text }) => role === "user" && text.includes(ROUNDS[index].prompt),
  );
  const command = ROUNDS[index].commands[turns.slice(start).filter(({ role }) => role === "tool").length];
  return command ? { command } : { text: ROUNDS[index].answer.split(/(?= )/) };
}

const TELL_TALES =
  /claude|anthropic|codex|openai|gemini|google|qwen|opencode|pi_coding|pi-coding|built-in|secret-model|Hidden Maker|Entrant|exec_command|run_shell_command|"Bash"|bash -lc|tool_use|item_\d|PGID|co-authored/i;

beforeAll(async () => {
  const { code, stderr } = await cli(["agents", "install", "--data", INSTALLED], { env: process.env });
  expect(code, stderr).toBe(0);
}, 900_000);

const CASES = [
  ...PRESETS.map((preset) => ({ preset, api: preset.apis[0] })),
  ...builtIn.apis.slice(1).map((api) => ({ preset: builtIn, api })),
];

describe.each(CASES)("$preset.title over $api", ({ preset, api }) => {
  let provider, voter, repo;

  beforeAll(async () => {
    provider = closeLater(await startProvider(scriptedModel));
    const code = temporaryFolder();
    repo = createRepository(join(code, "sums"), { "add.js": "module.exports = (a, b) => a - b;\n" });
    // The other side is the built-in agent, which starts in a fraction of the time.
    const agents = [preset, builtIn].map(({ name }, n) => ({
      organization: "Hidden Maker",
      name: `Entrant ${n}`,
      preset: name,
      provider: PROTOCOLS[api],
      model: `secret-model-${n}`,
    }));
    const arena = await openArena(
      { providers: provider.config, agents, localRepositories: [code] },
      { agents: join(INSTALLED, "agents") },
    );
    voter = await arena.signIn();
  });

  test("fixes a bug and resumes its own conversation, and nothing says who it is", async () => {
    const check = `node -e "process.exit(require('./add.js')(2, 3) === 5 ? 0 : 1)"`;
    const { id } = await voter.battle({ arena: "agent", prompt: ROUNDS[0].prompt, repo, check });
    const blind = await voter.followUp(id, ROUNDS[1].prompt);
    const patches = [await voter.patch(id, "a"), await voter.patch(id, "b")];
    const fetched = [
      blind,
      patches,
      await voter.get("/battles"),
      await voter.get(`/battles/${id}/comparison`),
    ];
    for await (const event of voter.events(id)) {
      fetched.push(event);
      if (event.id === blind.lastEventId) break;
    }
    const revealed = await voter.reveal(id);

    for (const [index, { answer }] of ROUNDS.entries()) {
      for (const round of bothRounds(blind, index)) {
        expect(round).toMatchObject({ status: "done", text: answer });
      }
    }
    for (const round of bothRounds(blind, 0)) {
      expect(round.timeline).toContainEqual(
        expect.objectContaining({
          type: "command",
          command: ROUNDS[0].commands[0],
          output: expect.stringContaining("Fix add"),
        }),
      );
      expect(round.timeline).toContainEqual(
        expect.objectContaining({
          type: "command",
          output: expect.stringContaining("[environment hidden until the reveal]"),
        }),
      );
      expect(round.timeline).toContainEqual(expect.objectContaining({ type: "check", passed: true }));
    }
    expect(
      JSON.stringify(fetched).match(new RegExp(`.{0,80}(${TELL_TALES.source}).{0,80}`, "i"))?.[0],
    ).toBeUndefined();
    expect(JSON.stringify(revealed)).not.toContain(KEY);

    git(repo, "apply", join(writeFiles(temporaryFolder(), { patch: patches[0] }), "patch"));
    expect(git(repo, "status", "--short")).toBe("M add.js\n?? NOTES.md");

    for (const { contestant, rounds } of Object.values(revealed.sides)) {
      const own = provider.calls.filter((call) => call.model === contestant.model);
      // Only a resumed session, and not a replayed one, still has the first round's tool results.
      expect(own.at(-1).turns.filter(({ role }) => role === "tool")).toHaveLength(3);
      expect(rounds.map(({ usage }) => usage.inputTokens).reduce((a, b) => a + b)).toBe(100 * own.length);
      const pinned = contestant.name === "Entrant 0" ? preset.package?.version : undefined;
      expect(contestant.agentVersion).toBe(pinned ?? packageVersion());
    }
  });

  test("a provider that answers 401 is never the agent's loss", async () => {
    provider.script = () => ({ status: 401, message: `The key ${KEY} is revoked` });
    const battle = await voter.battle({ arena: "agent", prompt: "Fix it.", repo });

    for (const round of bothRounds(battle)) {
      expect(round).toMatchObject({ status: "failed", failure: "provider_key", text: "", timeline: [] });
    }
    expect(await voter.reveal(battle.id)).toMatchObject({ counted: false });
    expect(JSON.stringify(await collect(voter.events(battle.id)))).not.toMatch(/revoked/);
  });
});
