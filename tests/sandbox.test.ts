import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { closeLater, openAgentArena } from "./helpers/arena.ts";
import { processesWith, uniqueSleep } from "./helpers/cli.ts";
import { bothRounds } from "./helpers/client.ts";
import { temporaryFolder, writeFiles } from "./helpers/files.ts";
import { serveOnLoopback } from "./helpers/loopback.ts";
import { createGate, KEY } from "./helpers/provider.ts";

const callGateway = (path, body) =>
  `curl -s -w ' %{http_code}\\n' -H "authorization: Bearer $GATEWAY_TOKEN" "$GATEWAY_URL${path}" -d '${JSON.stringify(body)}'`;
const ASK = callGateway("/chat/completions", { stream: true, messages: [{ role: "user", content: "Hi" }] });

describe("a sandbox", () => {
  let provider, arena, voter, run, mounted;

  beforeAll(async () => {
    mounted = writeFiles(join(temporaryFolder(), "tools"), {
      "bin/hello-tool": "#!/bin/sh\necho Hello from a mount",
    });
    ({ provider, arena, voter, run } = await openAgentArena({ sandbox: { mounts: [mounted] } }));
  });

  /** What a script printed, with nothing hidden. */
  async function output(script) {
    const [round] = bothRounds(await voter.reveal((await run(script)).id));
    return round.text;
  }

  test("sees no key, none of the arena's environment, and is not root", async () => {
    process.env.HOST_ONLY = "host-only-value";
    const text = await output(
      "env; cat /proc/*/environ /proc/*/cmdline /opt/arena/*.json 2>&1 | tr '\\0' ' '; echo uid=$(id -u); grep CapEff /proc/self/status",
    );
    expect(text).toContain("GATEWAY_TOKEN=");
    expect(text).not.toMatch(new RegExp(`${KEY}|host-only-value|${arena.data}|uid=0`));
    expect(text).toMatch(/CapEff:\s+0+$/);
  });

  test("sees no host file outside its mounts, and can write to none of them", async () => {
    const host = writeFiles(temporaryFolder(), { secret: "x" });
    const hidden = [
      `${host}/secret`,
      arena.folder.database,
      arena.folder.secret,
      arena.folder.workspaces,
      import.meta.filename,
      "/etc/shadow",
      "/root",
      "/var",
    ];
    const locked = ["/", "/usr", "/etc", "/dev", "/opt/agent", "/opt/arena", "/run/arena", mounted];
    const script = `for p in ${hidden.join(" ")}; do test -e $p && echo sees $p; done
      for p in ${locked.join(" ")}; do touch $p/x 2>/dev/null && echo writes $p; done; hello-tool; npm --version >/dev/null && echo npm`;
    expect(await output(script)).toBe("Hello from a mount\nnpm");
  });

  test("has no network: neither the arena nor the provider can be reached", async () => {
    const script = `for url in ${arena.url}/api/health ${provider.url}/v1/models; do curl -s $url; echo $?; done; tail -n +3 /proc/net/dev | grep -c -v -e ' lo:' -e ' 0 *0$'; tail -n +2 /proc/net/route`;
    expect(await output(script)).toBe("7\n7\n0");
  });

  test("does not see the other side, while both are running", async () => {
    const gate = createGate();
    let waiting = 0;
    provider.script = async () => {
      if (++waiting === 2) gate.open();
      await gate.opened;
      return { text: "Go" };
    };
    const script = `touch {.,~,/tmp,/dev/shm}/mark-$GATEWAY_MODEL; (exec -a "mark-$GATEWAY_MODEL" sleep 99) & ${ASK} >/dev/null
      { find / -name 'mark-*-model' -not -path '/usr/*' -not -path '/proc/*'; cat /proc/*/cmdline; } 2>/dev/null | grep -ao 'mark-[a-z]*-model' | sort -u`;
    const { sides } = await voter.reveal((await run(script)).id);
    for (const { contestant, rounds } of Object.values(sides)) {
      expect(rounds[0].text).toBe(`mark-${contestant.model}`);
    }
  });

  test("hides an environment and the agent's own traces from the voter until the reveal", async () => {
    const battle = await run("env; echo Before $GATEWAY_MODEL after; env > dump.txt");
    const visible = JSON.stringify([
      battle.sides.a.rounds[0].text,
      battle.sides.a.rounds[0].timeline,
      await voter.patch(battle.id, "a"),
    ]);
    expect(visible).not.toMatch(/alpha|beta|GATEWAY/);
    expect(battle.sides.a.rounds[0].text).toBe(
      "[environment hidden until the reveal]\nBefore [hidden] after",
    );
  });

  test("ends when the agent does, though it read all its input and left a child holding its output", async () => {
    const sleep = uniqueSleep();
    const battle = await run(`cat; setsid nohup sleep ${sleep} & echo Finished`);
    expect(bothRounds(battle)[0]).toMatchObject({ status: "done", text: "Finished" });
    expect(processesWith(sleep)).toEqual([]);
  });

  test.each([
    [
      "exit 1 with the words of a sandbox that failed",
      "echo 'bwrap: no' >&2; exit 1",
      { status: "failed", failure: "crashed" },
    ],
    [
      "exit 0 after locking its workspace",
      "echo x > x; chmod 0 /workspace",
      { status: "done", changes: { files: [{ path: "x" }] } },
    ],
    ["exit 0 with no text and no change", "true", { status: "failed", failure: "nothing_produced" }],
    [
      "exit 0 with errors on stderr and a patch",
      "echo ERROR oops >&2; echo x > x",
      { status: "done", text: "" },
    ],
    [
      "exit 1 with a patch",
      "echo x > x; echo Oops >&2; exit 1",
      { status: "failed", failure: "crashed", changes: { files: [{ path: "x" }] } },
    ],
  ])("%s", async (_, script, expected) => {
    const battle = await run(script);
    expect(bothRounds(battle)[0]).toMatchObject(expected);
    expect((await voter.reveal(battle.id)).counted).toBe(true);
  });

  describe("its gateway", () => {
    test("pins the model, adds the key and strips provider-side tools and fallbacks", async () => {
      Object.assign(provider, { calls: [], script: () => ({ text: "Hello" }) });
      const own = { type: "function", function: { name: "shell" } };
      const request = {
        model: "other",
        models: ["fallback"],
        plugins: [{ id: "web" }],
        web_search_options: {},
        api_base: "x",
        n: 9,
        tools: [own, { type: "web_search" }],
        stream: true,
        messages: [],
      };
      expect(await output(callGateway("/chat/completions", request))).toMatch(/Hello.* 200$/s);
      expect(provider.calls.map(({ model }) => model).sort()).toEqual(["alpha-model", "beta-model"]);
      expect(provider.calls[0].body).toEqual({
        model: expect.any(String),
        tools: [own],
        stream: true,
        stream_options: { include_usage: true },
        messages: [],
      });
    });

    test("refuses other paths and other tokens", async () => {
      provider.calls = [];
      const paths = ["/files", "/models", "/messages", "/chat/completions/x"];
      const text = await output(
        [...paths.map((path) => callGateway(path, {})), `GATEWAY_TOKEN=wrong; ${ASK}`].join("\n"),
      );
      expect(text.match(/\d+$/gm)).toEqual(["404", "404", "404", "404", "401"]);
      expect(provider.calls).toEqual([]);
    });

    test("rewrites a provider's error, which an agent may recover from", async () => {
      const failed = new Set();
      provider.script = ({ model }) =>
        failed.has(model)
          ? { text: "Hello" }
          : failed.add(model) && { status: 500, message: `Acme Cloud: ${KEY}` };
      const text = await output(`${ASK}; ${ASK}`);
      expect(text).toMatch(/could not answer.* 500\n.*Hello/s);
      expect(text).not.toMatch(/Acme|sk-/);
    });

    test("an agent that outgrows its window is told so, and what it makes of that is its own affair", async () => {
      const answered = new Set();
      const overflow = {
        raw: `data: ${JSON.stringify({ error: { message: "Acme: maximum context length is 8" } })}\n\n`,
      };
      provider.script = ({ model }) =>
        answered.has(model) ? overflow : answered.add(model) && { text: "Hi" };
      const [round] = bothRounds(await run(`${ASK} >/dev/null; ${ASK}; exit 1`));
      expect(round).toMatchObject({
        failure: "crashed",
        text: expect.stringContaining("context_length_exceeded"),
      });
    });

    test.each([{ status: 500 }, { text: "Half", ending: "cut" }, { raw: "data: <html>\n\n" }])(
      "blames the provider for %o, though the agent exits 0",
      async (reply) => {
        provider.script = () => reply;
        const battle = await run(`${ASK}; echo My own wording of the error`);
        expect(bothRounds(battle)).toMatchObject(
          Array(2).fill({ status: "failed", failure: "provider_error", text: "" }),
        );
      },
    );
  });
});

describe("limits", () => {
  test("an agent that edits, then hangs and ignores SIGTERM, is cut off with its patch kept", async () => {
    const { run } = await openAgentArena({ limits: { agentSeconds: 6 } });
    const sleep = uniqueSleep();
    const battle = await run(`trap '' TERM; echo edit > file; echo Halfway; sleep ${sleep}`);
    expect(bothRounds(battle)[0]).toMatchObject({
      status: "timed_out",
      text: "Halfway",
      changes: { files: [{ path: "file" }] },
    });
    expect(processesWith(sleep)).toEqual([]);
  });

  test("passing a bound ends the round with the cause", async () => {
    const { run } = await openAgentArena({
      sandbox: { processes: 60, memoryMb: 200, diskMb: 20, outputMb: 1 },
    });
    const scripts = {
      memory_limit: `node -e 'globalThis.all = Buffer.alloc(3e8, 1); setInterval(() => {}, 99)'`,
      process_limit: "for n in $(seq 80); do sleep 99 & done; wait",
      disk_limit: "for n in 1 2 3; do head -c 9M /dev/zero > ~/$n; done; sleep 99",
      output_limit: "yes 'A line of output that goes on for a while, again and again'",
    };
    for (const [failure, script] of Object.entries(scripts)) {
      expect(bothRounds(await run(script))[0]).toMatchObject({ status: "failed", failure });
    }
  });

  test.each([
    ["token_limit", { roundTokens: 1000 }, (usage) => usage.inputTokens + usage.outputTokens, 1000],
    ["cost_limit", { roundDollars: 0.01 }, (usage) => usage.cost, 0.01],
  ])("the gateway stops at the %s before it is passed", async (failure, limits, spent, cap) => {
    const { provider, voter, run } = await openAgentArena({
      limits,
      manifest: { price: { input: 10, output: 10 } },
    });
    const [round] = bothRounds(await voter.reveal((await run(`while true; do ${ASK} >/dev/null; done`)).id));
    expect(round).toMatchObject({ status: "failed", failure });
    expect(spent(round.usage)).toBeGreaterThan(cap / 2);
    expect(spent(round.usage)).toBeLessThanOrEqual(cap);
    expect(provider.calls[0].body.max_completion_tokens).toBeLessThan(1000);
  });

  test("rounds beyond the capacity queue, both sides together, and know their place", async () => {
    const { provider, voter } = await openAgentArena({ sandbox: { capacity: 3 } });
    const gate = createGate();
    provider.script = () => gate.opened.then(() => ({ text: "Go" }));
    const ids = [];
    for (let n = 0; n < 3; n++) ids.push((await voter.start({ arena: "agent", prompt: ASK })).id);
    await expect.poll(() => provider.calls.length).toBe(2);

    const states = await Promise.all(ids.map((id) => voter.get(`/battles/${id}`)));
    expect(
      states.map((battle) => [battle.placeInLine, ...bothRounds(battle).map(({ status }) => status)]),
    ).toEqual([
      [null, "running", "running"],
      [1, "queued", "queued"],
      [2, "queued", "queued"],
    ]);
    await voter.post(`/battles/${ids[1]}/stop`);
    expect((await voter.get(`/battles/${ids[2]}`)).placeInLine).toBe(1);
    gate.open();
    expect(bothRounds(await voter.settled(ids[2]))[0].status).toBe("done");
  });
});

test("the egress proxy reaches only what the host lists, and the timeline says so", async () => {
  const reached = [];
  const serve = (name) => serveOnLoopback((_, response) => response.end(reached.push(name) && `${name}\n`));
  const allowed = closeLater(await serve("allowed"));
  const other = closeLater(await serve("other"));
  const { run } = await openAgentArena({ sandbox: { allowHosts: [allowed.host] } });

  const script = `curl -s ${allowed.url}; curl -s --proxytunnel ${allowed.url}; curl -sf ${other.url} || curl -sf --proxytunnel ${other.url} || echo refused; ${ASK} | tail -n 1`;
  const battle = await run(script, { setup: `! curl -sf ${other.url}` });
  for (const round of bothRounds(battle)) {
    expect(round.text).toBe("allowed\nallowed\nrefused\n 200");
    expect(round.timeline.map(({ text }) => text)).toEqual(
      expect.arrayContaining([`Network: reached ${allowed.host}`, `Network: refused ${other.host}`]),
    );
  }
  expect(reached).not.toContain("other");
});
