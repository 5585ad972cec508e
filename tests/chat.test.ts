import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { model, openChatArena } from "./helpers/arena.ts";
import { bothRounds, sideOf } from "./helpers/client.ts";
import { KEY } from "./helpers/provider.ts";

describe.each(["openai", "anthropic", "google"])("over the %s protocol", (protocol) => {
  let provider, arena, voter;

  beforeAll(async () => {
    ({ provider, arena, voter } = await openChatArena({
      models: [model("Alpha", protocol), model("Beta", protocol)],
    }));
  });

  async function answerTo(reply) {
    provider.script = () => reply;
    return bothRounds(await voter.battle())[0];
  }

  test("streams text and reasoning, and counts tokens", async () => {
    provider.script = () => ({ reasoning: "Let me see.", text: ["Use ", "`Vec<String>`."] });
    const [round] = bothRounds(await voter.reveal((await voter.battle()).id));
    expect(round).toMatchObject({
      status: "done",
      text: "Use `Vec<String>`.",
      timeline: [{ type: "reasoning", text: "Let me see." }],
      usage: { inputTokens: 100, outputTokens: 20 },
    });
  });

  test("folds a leading think block, and leaves the tag alone in a code fence", async () => {
    const round = await answerTo({
      text: ["<thi", "nk>Hmm</th", "ink>\n\n```html\n<think>kept</think>\n```"],
    });
    expect(round).toMatchObject({
      text: "```html\n<think>kept</think>\n```",
      timeline: [{ type: "reasoning", text: "Hmm" }],
    });
  });

  test("stores NUL, lone surrogates, colour codes and split characters sensibly", async () => {
    const round = await answerTo({
      text: ["a\0b ", "\ud83d", "\ude00 \u001b[3", "1mred\u001b[0m ", "\udc00"],
    });
    expect(round.text).toBe("ab 😀 red \ufffd");
  });

  test("an empty answer is the contestant's own failure, and counts", async () => {
    provider.script = ({ model }) => ({ text: model === "alpha-model" ? " " : "An answer" });
    const battle = await voter.reveal((await voter.battle()).id);
    expect(battle.sides[sideOf(battle, "Alpha")].rounds[0]).toMatchObject({
      status: "failed",
      failure: "nothing_produced",
    });
    expect(battle.counted).toBe(true);
  });

  test.each([
    ["refuses the key", { status: 401, message: `Bad key ${KEY}` }, "provider_key"],
    ["answers 429", { status: 429, headers: { "retry-after": "0" } }, "provider_busy"],
    ["answers 500", { status: 500 }, "provider_error"],
    ["cuts the connection", { text: "Half", ending: "cut" }, "provider_error"],
    ["ends the stream early", { text: "Half", ending: "end early" }, "provider_error"],
    ["sends rubbish", { raw: "data: <html>\n\n" }, "provider_error"],
  ])("a provider that %s is retried once and is never a loss", async (_, reply, failure) => {
    Object.assign(provider, { script: () => reply, calls: [] });
    const admin = await arena.signIn("admin");
    const battle = await admin.battle();
    expect(bothRounds(battle)).toMatchObject(Array(2).fill({ status: "failed", failure }));
    expect(JSON.stringify(battle)).not.toMatch(/unwell|Bad key/);
    expect(provider.calls).toHaveLength(4);

    const revealed = await admin.reveal(battle.id);
    expect(revealed).toMatchObject({ counted: false, reason: expect.stringContaining("never a loss") });
    expect(JSON.stringify([revealed, arena.logs])).not.toContain(KEY);
  });
});

test("token counts that no database could hold are made plausible", async () => {
  const { provider, voter } = await openChatArena();
  const usage = { prompt_tokens: -5, completion_tokens: 12.5 };
  provider.script = () => ({
    raw: `data: ${JSON.stringify({ choices: [{ delta: { content: "Hi" }, finish_reason: "stop" }], usage })}\n\n`,
  });
  expect((await voter.reveal((await voter.battle()).id)).sides.a.rounds[0].usage).toMatchObject({
    inputTokens: 0,
    outputTokens: 13,
  });
});

test("a compatible server may end its stream with [DONE] alone", async () => {
  const { provider, voter } = await openChatArena();
  provider.script = () => ({ raw: 'data: {"choices":[{"delta":{"content":"Whole"}}]}\n\ndata: [DONE]\n\n' });
  expect(bothRounds(await voter.battle())).toMatchObject(Array(2).fill({ status: "done", text: "Whole" }));
});

describe("rule 5", () => {
  const three = { models: [model("Alpha"), model("Beta"), model("Gamma")] };

  test("a retry waits as long as the provider asks, and its answer replaces the failed one", async () => {
    const { provider, voter } = await openChatArena();
    const times = [];
    provider.script = ({ model }) => {
      if (model === "alpha-model") return { text: "Fine" };
      return times.push(Date.now()) === 1
        ? { status: 429, headers: { "retry-after": "1" } }
        : { text: "Fine" };
    };
    const battle = await voter.battle();
    expect(bothRounds(battle)).toMatchObject(Array(2).fill({ status: "done", text: "Fine" }));
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
    expect((await voter.reveal(battle.id)).counted).toBe(true);
  });

  test("revealing while a retry waits does not turn the provider's failure into a loss", async () => {
    const { provider, arena, voter } = await openChatArena();
    const { id } = await voter.battle();
    await voter.put(`/battles/${id}/vote`, { outcome: "a" });
    provider.script = () => ({ status: 429, headers: { "retry-after": "30" } });
    await voter.post(`/battles/${id}/messages`, { to: "b", prompt: "More" });
    await expect
      .poll(() => arena.db.selectFrom("rounds").select("id").where("retries", "=", 1).execute())
      .toHaveLength(1);
    expect(await voter.post(`/battles/${id}/reveal`, {})).toMatchObject({ counted: false });
  });

  test("a side that has shown nothing is redrawn, and the one that failed gets no vote", async () => {
    const { provider, voter } = await openChatArena(three);
    let broken;
    provider.script = ({ model }) => {
      broken ??= model;
      return model === broken ? { status: 500 } : { text: "Fine" };
    };
    const battle = await voter.reveal((await voter.battle()).id);
    expect(battle.counted).toBe(true);
    expect(new Set([broken, battle.sides.a.contestant.model, battle.sides.b.contestant.model]).size).toBe(3);
    expect(bothRounds(battle)).toMatchObject(Array(2).fill({ status: "done" }));
  });

  test("a side that has shown something stands failed until it is sent again, and a vote cast meanwhile does not count", async () => {
    const { provider, voter } = await openChatArena(three);
    for (const votesAgain of [true, false]) {
      provider.script = () => ({ text: "Half", ending: "end early" });
      const { id } = await voter.battle();
      await voter.put(`/battles/${id}/vote`, { outcome: "a" });
      expect((await voter.call("POST", `/battles/${id}/messages`, { to: "a", prompt: "Well?" })).status).toBe(
        409,
      );

      provider.script = () => ({ text: "Whole" });
      for (const side of ["a", "b"]) await voter.post(`/battles/${id}/sides/${side}/resend`);
      expect(bothRounds(await voter.settled(id))).toMatchObject(
        Array(2).fill({ status: "done", text: "Whole" }),
      );
      expect((await voter.call("POST", `/battles/${id}/sides/a/resend`)).status).toBe(409);
      const revealed = votesAgain ? await voter.reveal(id) : await voter.post(`/battles/${id}/reveal`, {});
      expect(revealed.counted).toBe(votesAgain);
    }
  });
});

describe("rule 4", () => {
  async function* endless(isOver) {
    for (let n = 0; n < 5000; n++) yield "w ";
    while (!isOver()) yield await sleep(20, ".");
  }

  test("a side that never ends is cut off, keeps its text, frees the vote and takes no follow-up", async () => {
    const { provider, voter } = await openChatArena({ limits: { chatSeconds: 8 } });
    let isOver = false;
    provider.script = ({ model }) => ({ text: model === "alpha-model" ? endless(() => isOver) : "Done" });
    const battle = await voter.battle();
    isOver = true;

    const slow = battle.sides.a.rounds[0].status === "timed_out" ? "a" : "b";
    expect(battle.sides[slow].rounds[0]).toMatchObject({
      status: "timed_out",
      failure: null,
      text: expect.stringMatching(/^(w )+\.*$/),
    });
    for (const to of [slow, "both"]) {
      expect(
        (await voter.call("POST", `/battles/${battle.id}/messages`, { to, prompt: "More" })).body.error.code,
      ).toBe("side_closed");
    }
    expect(battle.lastEventId).toBeLessThan(500);
    expect((await voter.reveal(battle.id)).counted).toBe(true);
    expect(
      (await voter.get("/leaderboard")).contestants.find(({ name }) => name === "Maker: Alpha").timeOutRate,
    ).toBe(1);
  });

  test("a provider that stalls is not the contestant's loss", async () => {
    const { provider, voter } = await openChatArena({ limits: { chatSeconds: 1 } });
    provider.script = () => ({ ending: "hang" });
    const battle = await voter.battle();
    expect(bothRounds(battle)).toMatchObject(
      Array(2).fill({ status: "timed_out", failure: "provider_stalled" }),
    );
    expect((await voter.reveal(battle.id)).counted).toBe(false);
  });
});
