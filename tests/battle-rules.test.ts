import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { sql } from "kysely";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { closeIdleBattles } from "../src/battles/idle.ts";
import { applyEvent } from "../src/protocol/apply-event.ts";
import { model, openChatArena } from "./helpers/arena.ts";
import { bothRounds, collect, sideOf } from "./helpers/client.ts";
import { createGate } from "./helpers/provider.ts";

let provider, arena, voter, echo;
const votes = async () => (await arena.anyone.get("/leaderboard?arena=chat")).votes;
const refusal = (status, code) => ({ status, body: { error: { code, message: expect.any(String) } } });

beforeAll(async () => {
  const price = { price: { input: 3, output: 15 } };
  ({ provider, arena } = await openChatArena({
    models: [model("Alpha", "openai", price), model("Beta", "anthropic", price)],
  }));
  echo = provider.script;
});

beforeEach(async () => {
  Object.assign(provider, { script: echo, calls: [] });
  voter = await arena.signIn("voter");
});

describe("starting", () => {
  test("needs a signed-in voter who has accepted the terms", async () => {
    const task = { arena: "chat", prompt: "Hello" };
    const newcomer = await arena.signIn("voter", { terms: false });
    expect(await arena.anyone.call("POST", "/battles", task)).toMatchObject(refusal(401, "sign_in"));
    expect(await newcomer.call("POST", "/battles", task)).toMatchObject(refusal(403, "terms_not_accepted"));
    await newcomer.post("/terms/accept", {});
    expect((await newcomer.call("POST", "/battles", task)).status).toBe(201);
  });

  test.each([
    [{ arena: "chat", prompt: " \n" }, 400, /prompt is empty/],
    [{ arena: "chat", prompt: "é".repeat(256_001) }, 400, /500 KB/],
    [{ arena: "chat", prompt: "x".repeat(20_000_000) }, 413, /500 KB/],
    [{ arena: "chat" }, 400, /"prompt" is missing/],
    [{ arena: "chat", promt: "Hi" }, 400, /Unknown key "promt"/],
    [{ arena: "poetry", prompt: "Hi" }, 400, /"arena"/],
  ])("refuses bad input with its cause (%#)", async (task, status, message) => {
    const answer = await voter.call("POST", "/battles", task);
    expect(answer).toMatchObject({ status, body: { error: { message: expect.stringMatching(message) } } });
  });

  test("gives both sides a prompt of exactly the limit, whole", async () => {
    const prompt = `${"x".repeat(512_000 - 3)}END`;
    await voter.battle({ prompt });
    expect(provider.calls.filter((call) => call.prompt === prompt)).toHaveLength(2);
  });

  test("shuffles the sides and stores the draw's probability", async () => {
    const firsts = new Set();
    while (firsts.size < 2) firsts.add(sideOf(await voter.reveal((await voter.battle()).id), "Alpha"));
    expect(await arena.db.selectFrom("battles").select("drawProbability").distinct().execute()).toEqual([
      { drawProbability: 1 },
    ]);
  });

  test("holds the daily quota under simultaneous requests, and says when to come back", async () => {
    const limited = await openChatArena({ limits: { battlesPerDay: 3 } });
    const answers = await Promise.all(
      Array.from({ length: 8 }, () =>
        limited.voter.call("POST", "/battles", { arena: "chat", prompt: "Hi" }),
      ),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 201, 429, 429, 429, 429, 429]);
    expect(answers.find(({ status }) => status === 429).body.error.message).toMatch(/Come back after \d{4}-/);
  });

  test("a self-match measures consistency and moves no rating", async () => {
    const mirror = await openChatArena({ selfMatchShare: 1 });
    const { sides } = await mirror.voter.reveal((await mirror.voter.battle()).id, "tie");
    const board = await mirror.voter.get("/leaderboard");
    expect(sides.a.contestant).toEqual(sides.b.contestant);
    expect(board.votes).toBe(0);
    expect(board.contestants.find(({ id }) => id === sides.a.contestant.id)).toMatchObject({
      consistency: 1,
      rating: 1000,
    });
  });
});

describe("rounds", () => {
  test("each side keeps its own history", async () => {
    const { id } = await voter.battle({ prompt: "one" });
    await voter.followUp(id, "two", "a");
    await voter.followUp(id, "three");
    const { sides } = await voter.reveal(id);
    const heardBy = (side) =>
      provider.calls
        .findLast((call) => call.model === sides[side].contestant.model)
        .turns.map(({ text }) => text);
    expect(heardBy("a")).toEqual(["one", "You said: one", "two", "You said: two", "three"]);
    expect(heardBy("b")).toEqual(["one", "You said: one", "three"]);
  });

  test("a busy side takes no follow-up or vote, and stop ends both and keeps their text", async () => {
    provider.script = () => ({ text: "So far", ending: "hang" });
    const { id } = await voter.start();
    await voter.until(id, (battle) => bothRounds(battle).every(({ text }) => text === "So far"));
    expect(await voter.call("POST", `/battles/${id}/messages`, { to: "a", prompt: "More" })).toMatchObject(
      refusal(409, "side_busy"),
    );
    expect(await voter.call("PUT", `/battles/${id}/vote`, { outcome: "a" })).toMatchObject(
      refusal(409, "too_early"),
    );

    // Stopping must not depend on something that a collection can take away.
    setFlagsFromString("--expose-gc");
    runInNewContext("gc")();
    await voter.post(`/battles/${id}/stop`);
    expect(bothRounds(await voter.settled(id))).toMatchObject([
      { status: "stopped", text: "So far" },
      { status: "stopped", text: "So far" },
    ]);
    provider.script = echo;
    expect(bothRounds(await voter.followUp(id, "Go on"))).toMatchObject([
      { status: "done" },
      { status: "done" },
    ]);
  });

  test("a side that is stopped before it shows anything does not lose", async () => {
    provider.script = (call) => (call.model === "alpha-model" ? echo(call) : { ending: "hang" });
    const { id } = await voter.start();
    await voter.until(id, (battle) => bothRounds(battle).some(({ status }) => status === "done"));
    await voter.post(`/battles/${id}/stop`);
    await voter.settled(id);
    expect(await voter.reveal(id)).toMatchObject({
      counted: false,
      reason: expect.stringContaining("stopped before"),
    });
  });

  test("a stream resumes from any event with no gap or repeat, and rebuilds the battle", async () => {
    const gate = createGate();
    provider.script = () => ({
      text: (async function* () {
        yield "First half, ";
        await gate.opened;
        yield "second half.";
      })(),
    });
    const { id } = await voter.start();
    const midway = await voter.until(id, (battle) =>
      bothRounds(battle).every(({ text }) => text === "First half, "),
    );
    const rest = collect(voter.events(id, midway.lastEventId));
    gate.open();
    await voter.settled(id);
    const revealed = await voter.reveal(id);

    const all = await collect(voter.events(id));
    expect(all.map((event) => event.id)).toEqual(
      Array.from({ length: revealed.lastEventId }, (_, index) => index + 1),
    );
    expect(await rest).toEqual(all.slice(midway.lastEventId));
    expect(bothRounds((await rest).reduce(applyEvent, midway))).toMatchObject(
      Array(2).fill({ status: "done", text: "First half, second half." }),
    );
  });
});

describe("votes", () => {
  test("nothing names a contestant or moves the board until the reveal, which makes the latest vote final", async () => {
    const before = await arena.anyone.get("/leaderboard");
    const { id } = await voter.battle();
    await voter.put(`/battles/${id}/vote`, { outcome: "a" });
    await voter.followUp(id, "Are you sure?");
    await voter.put(`/battles/${id}/vote`, { outcome: "b" });

    const admin = await arena.signIn("admin");
    const visible = [
      await voter.get(`/battles/${id}`),
      await admin.get(`/battles/${id}`),
      await voter.get("/battles"),
      await voter.get("/session"),
    ];
    expect(JSON.stringify(visible)).not.toMatch(
      /alpha|beta|maker|openai|anthropic|"(contestant|usage|cost|counted|reason)"|tokens/i,
    );
    expect(await arena.anyone.get("/leaderboard")).toEqual(before);

    const revealed = await voter.post(`/battles/${id}/reveal`, {});
    expect(revealed).toMatchObject({ vote: "b", counted: true, reason: null });
    expect(revealed.sides.a.rounds[0].usage).toMatchObject({
      inputTokens: 100,
      outputTokens: 20,
      cost: 0.0006,
    });
    const mine = await voter.get("/leaderboard?mine=true");
    expect(mine.contestants[0]).toMatchObject({
      id: revealed.sides.b.contestant.id,
      byRounds: [{ rounds: 2, votes: 1, winRate: 1 }],
      afterFollowUp: { votes: 1, wonBack: 1, lost: 0 },
    });
    expect(mine.contestants[0].costPerRound).toBeCloseTo(0.0006, 8);
    expect(
      await arena.db
        .selectFrom("votes")
        .select(["outcome", "roundsA"])
        .where("battleId", "=", id)
        .orderBy("id")
        .execute(),
    ).toEqual([
      { outcome: "a", roundsA: 1 },
      { outcome: "b", roundsA: 2 },
    ]);
    expect(await voter.call("PUT", `/battles/${id}/vote`, { outcome: "a" })).toMatchObject(
      refusal(409, "battle_closed"),
    );
    expect(await voter.call("POST", `/battles/${id}/messages`, { to: "a", prompt: "More" })).toMatchObject(
      refusal(409, "battle_closed"),
    );
  });

  test("ten reveals of one battle make one vote, and two battles revealed at once make two", async () => {
    const before = await votes();
    const battles = [await voter.battle(), await voter.battle()];
    for (const { id } of battles) await voter.put(`/battles/${id}/vote`, { outcome: "tie" });
    await Promise.all(
      battles.flatMap(({ id }) => Array.from({ length: 10 }, () => voter.post(`/battles/${id}/reveal`, {}))),
    );
    expect(await votes()).toBe(before + 2);
  });

  test("a store that fails during a vote or a reveal gives an error, and leaves nothing half done", async () => {
    const { id } = await voter.battle();
    expect(await voter.call("POST", `/battles/${id}/reveal`, {})).toMatchObject(refusal(409, "no_vote"));
    await voter.put(`/battles/${id}/vote`, { outcome: "a" });
    const before = await votes();

    await sql`alter table events rename to broken`.execute(arena.db);
    expect((await voter.call("PUT", `/battles/${id}/vote`, { outcome: "b" })).status).toBe(500);
    expect((await voter.call("POST", `/battles/${id}/reveal`, {})).status).toBe(500);
    await sql`alter table broken rename to events`.execute(arena.db);

    expect(await voter.get(`/battles/${id}`)).toMatchObject({ state: "open", vote: "a" });
    expect(await votes()).toBe(before);
  });

  test("an abandoned battle has no final vote and no names", async () => {
    const before = await votes();
    const { id } = await voter.battle();
    await voter.put(`/battles/${id}/vote`, { outcome: "a" });
    await voter.post(`/battles/${id}/abandon`);
    expect(await voter.call("POST", `/battles/${id}/reveal`, {})).toMatchObject(
      refusal(409, "battle_closed"),
    );
    expect((await voter.get(`/battles/${id}`)).sides.a.contestant).toBeUndefined();
    expect(await votes()).toBe(before);
  });

  test("an idle battle is revealed after 30 minutes if it has a vote, and closed after a day if not", async () => {
    const voted = await voter.battle();
    const unvoted = await voter.battle();
    await voter.put(`/battles/${voted.id}/vote`, { outcome: "a" });
    const statesAfter = async (minutes) => {
      await closeIdleBattles(arena.services.store, Date.now() + minutes * 60_000);
      return [
        (await voter.get(`/battles/${voted.id}`)).state,
        (await voter.get(`/battles/${unvoted.id}`)).state,
      ];
    };
    expect(await statesAfter(25)).toEqual(["open", "open"]);
    expect(await statesAfter(31)).toEqual(["revealed", "open"]);
    expect(await statesAfter(24 * 60 + 1)).toEqual(["revealed", "expired"]);
  });

  test("someone else's battle does not exist, and an admin may look but not vote", async () => {
    const { id } = await voter.battle();
    const other = await arena.signIn("member");
    const admin = await arena.signIn("admin");
    for (const path of ["", "/events", "/sides/a/patch", "/comparison"]) {
      expect((await other.call("GET", `/battles/${id}${path}`)).status).toBe(404);
    }
    for (const path of ["/stop", "/reveal", "/abandon", "/sides/a/resend"]) {
      expect((await other.call("POST", `/battles/${id}${path}`)).status).toBe(404);
    }
    expect(await admin.get(`/battles/${id}`)).toMatchObject({ mine: false });
    expect((await admin.call("PUT", `/battles/${id}/vote`, { outcome: "a" })).status).toBe(404);
    expect((await other.get("/battles")).battles).toEqual([]);
  });

  test("my battles come newest first, a page at a time, with names only once revealed", async () => {
    const admin = await arena.signIn("admin");
    const first = await admin.reveal((await admin.battle({ prompt: "The oldest" })).id);
    for (let n = 0; n < 50; n++) await admin.start();
    const page = await admin.get("/battles");
    expect(page.battles.filter(({ labels }) => !labels)).toHaveLength(50);
    expect(await admin.get(`/battles?before=${page.next}`)).toMatchObject({
      next: null,
      battles: [
        { id: first.id, title: "The oldest", labels: { a: `Maker: ${first.sides.a.contestant.name}` } },
      ],
    });
  });
});
