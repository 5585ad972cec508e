import { expect, test } from "vitest";
import { model, openAgentArena, openArena, openChatArena } from "./helpers/arena.ts";
import { createGate } from "./helpers/provider.ts";

const TASK = { arena: "chat", prompt: "Why does this test fail?" };
const post = (client, path, body, headers) =>
  client.raw(path, { method: "POST", body: JSON.stringify(body), headers });
const spentToday = async (admin) => (await admin.get("/status")).spending.days.at(-1).dollars;

test("simultaneous requests cannot pass a voter's quota, and a refusal says when to come back", async () => {
  const { provider, voter } = await openChatArena({ limits: { battlesAtOnce: 2, battlesPerDay: 3 } });
  const gate = createGate();
  provider.script = () => gate.opened.then(() => ({ text: "Done." }));
  const answers = await Promise.all(Array.from({ length: 6 }, () => post(voter, "/battles", TASK)));
  expect(answers.map(({ status }) => status).sort()).toEqual([201, 201, 429, 429, 429, 429]);

  gate.open();
  for (const { id } of (await voter.get("/battles")).battles) await voter.settled(id);
  await voter.battle();
  const refusal = await post(voter, "/battles", TASK);
  expect((await refusal.json()).error.message).toMatch(/Come back after \d{4}-.* UTC/);
  expect(Number(refusal.headers.get("retry-after"))).toBeGreaterThan(23 * 3600);
});

test("the day's budget holds under simultaneous battles, and none that starts is cut off", async () => {
  // Only output costs anything: a cent a token, so a round's worst case is 30 cents.
  const price = { input: 0, output: 10_000 };
  const { provider, arena } = await openChatArena({
    models: ["Alpha", "Beta"].map((name) => model(name, "openai", { price })),
    limits: { dollarsPerDay: 2, answerTokens: 30 },
  });
  const admin = await arena.signIn("admin");
  let refusal;
  while (!refusal?.includes("UTC")) {
    const answers = await Promise.all(Array.from({ length: 10 }, () => admin.call("POST", "/battles", TASK)));
    refusal = answers.findLast(({ status }) => status === 429)?.body.error.message;
    for (const { body } of answers.filter(({ status }) => status === 201)) {
      const { sides } = await admin.settled(body.id);
      expect([sides.a.rounds[0].status, sides.b.rounds[0].status]).toEqual(["done", "done"]);
    }
  }
  expect(provider.calls.every(({ body }) => body.max_tokens === 30)).toBe(true);
  const { paid } = await arena.db
    .selectFrom("rounds")
    .select((eb) => eb.fn.sum("cost").as("paid"))
    .executeTakeFirst();
  expect(await spentToday(admin)).toBeCloseTo(paid);
  expect(paid).toBeGreaterThan(1.4);
  expect(paid).toBeLessThanOrEqual(2);
});

test("agents that call on and on stop at the budget, and that is no loss for them", async () => {
  const manifest = { price: { input: 0, output: 10_000 }, baseUrlEnv: "URL", apiKeyEnv: "TOKEN" };
  const { arena, voter, run } = await openAgentArena({
    manifest,
    limits: { dollarsPerDay: 2, answerTokens: 30 },
  });
  const call = `curl -s "$URL/chat/completions" -H "Authorization: Bearer $TOKEN" -d '{"stream":true,"max_tokens":30,"messages":[{"role":"user","content":"Hi"}]}'`;
  const battle = await run(`while true; do ${call} > /dev/null; done`);
  expect([battle.sides.a.rounds[0].failure, battle.sides.b.rounds[0].failure]).toEqual([
    "budget_spent",
    "budget_spent",
  ]);
  expect((await voter.reveal(battle.id)).counted).toBe(false);
  expect(await spentToday(await arena.signIn("admin"))).toSatisfy((dollars) => dollars > 1.6 && dollars <= 2);
});

test("a budget needs every price", async () => {
  await expect(openChatArena({ limits: { dollarsPerDay: 2 } })).rejects.toThrow(
    /"Maker: Alpha" in the config: limits.dollarsPerDay cannot be enforced/,
  );
});

test("a contestant whose provider keeps failing rests, and returns by itself", async () => {
  const { provider, arena } = await openChatArena({
    models: ["Alpha", "Beta", "Gamma"].map((name) => model(name)),
  });
  const admin = await arena.signIn("admin");
  const gamma = async () =>
    (await admin.get("/status")).contestants.find(({ label }) => label === "Maker: Gamma");
  const callsToGamma = () => provider.calls.filter((call) => call.model === "gamma-model").length;
  provider.script = (call) => (call.model === "gamma-model" ? { status: 503 } : { text: "Done." });
  while (!(await gamma()).restUntil) await admin.battle();
  expect(await gamma()).toMatchObject({ problem: "The provider failed to answer.", ownFailures: 0 });

  await arena.db
    .updateTable("health")
    .set({ restUntil: Date.now() + 3600_000 })
    .execute();
  const before = callsToGamma();
  for (let n = 0; n < 8; n++) await admin.battle();
  expect(callsToGamma()).toBe(before);

  provider.script = () => ({ text: "Done." });
  await arena.db.updateTable("health").set({ restUntil: Date.now() }).execute();
  while (callsToGamma() === before) await admin.battle();
  expect(await gamma()).toMatchObject({ problem: null, restUntil: null });
});

test("behind a proxy each caller has a rate limit of their own, which a made-up header does not lift", async () => {
  const arena = await openArena({ publicUrl: "https://arena.example.com", limits: { requestsPerMinute: 2 } });
  const from = async (chain) =>
    (await arena.anyone.raw("/terms", { headers: { "x-forwarded-for": chain } })).status;
  const statuses = [];
  for (const chain of [
    "203.0.113.1",
    "203.0.113.1:4000",
    "198.51.100.9, 203.0.113.1",
    "203.0.113.2",
    "2001:db8::1",
    "2001:db8::2",
    "2001:db8::3",
  ])
    statuses.push(await from(chain));
  expect(statuses).toEqual([200, 200, 429, 200, 200, 200, 429]);
  expect((await post(arena.anyone, "/sign-out", {}, { origin: "https://arena.example.com" })).status).toBe(
    204,
  );
});
