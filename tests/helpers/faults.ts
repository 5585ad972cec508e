// Plays battles against processes that keep being killed, as a patient client would.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { applyEvent } from "../../src/protocol/apply-event.ts";
import { closeLater, model } from "./arena.ts";
import { processesWith, uniqueSleep } from "./cli.ts";
import { bothRounds, createClient } from "./client.ts";
import { temporaryFolder, writeFiles } from "./files.ts";
import { startProvider } from "./provider.ts";

const RETRY_MS = 700;
const ANSWER = Array.from({ length: 10 }, (_, n) => `Piece ${n}. `);

/** Contestants that take a moment, so that kills meet them at work. Each agent leaves a child behind. */
export async function slowContestants() {
  const provider = closeLater(
    await startProvider(() => ({
      text: (async function* () {
        for (const piece of ANSWER) yield await sleep(30, piece);
      })(),
    })),
  );
  const marker = uniqueSleep();
  const bin = join(
    writeFiles(temporaryFolder(), {
      agent: `#!/bin/sh\nsleep ${marker} &\nsleep 0.3; echo once >> file; echo Done`,
    }),
    "agent",
  );
  const agents = ["One", "Two"].map((name) => ({
    organization: "Maker",
    name,
    bin,
    promptStyle: "none",
    followupStyle: "none",
  }));
  return {
    marker,
    config: {
      providers: provider.config,
      models: [model("Alpha"), model("Beta")],
      agents,
      selfMatchShare: 0,
    },
  };
}

/** Tries any server until one acknowledges. A 503 may also mean that no worker is up just now. */
async function insist(pick, method, path, body) {
  for (; ; await sleep(RETRY_MS)) {
    const answer = await pick()
      .call(method, path, body)
      .catch(() => ({ status: 502 }));
    if (answer.status < 500) return answer;
  }
}

/** Starts a battle, follows its events across every break, votes and reveals. */
async function play(pick, arena) {
  let battle = (await insist(pick, "POST", "/battles", { arena, prompt: "Fix this bug" })).body;
  const path = `/battles/${battle.id}`;
  const hasEnded = () => bothRounds(battle).every(({ status }) => status === "done");

  async function followUntil(isReached) {
    while (!isReached()) {
      const events = pick().events(battle.id, battle.lastEventId);
      for (
        let next = await events.next().catch(() => ({}));
        next.value;
        next = await events.next().catch(() => ({}))
      ) {
        const { id, ...event } = next.value;
        expect(id, "the next event's number").toBe(battle.lastEventId + 1);
        battle = { ...applyEvent(battle, event), lastEventId: id };
        // Twice without a store, and a round stands failed as nobody's loss.
        if (event.status === "failed") await insist(pick, "POST", `${path}/sides/${event.side}/resend`);
        if (isReached()) return events.return();
      }
      await sleep(RETRY_MS);
    }
  }

  await followUntil(hasEnded);
  expect(bothRounds(battle).map(({ text }) => text)).toEqual(
    Array(2).fill(arena === "chat" ? ANSWER.join("") : "Done"),
  );
  expect((await insist(pick, "PUT", `${path}/vote`, { outcome: "a" })).status).toBe(204);
  expect((await insist(pick, "POST", `${path}/reveal`, {})).body).toMatchObject({ vote: "a", counted: true });
  await followUntil(() => battle.state === "revealed");
  if (arena === "agent")
    expect((await insist(pick, "GET", `${path}/sides/a/patch`)).body.match(/^\+once/gm)).toHaveLength(1);
}

/** Plays 200 battles, one in 20 of them between agents, with a fault at a seeded moment after each few starts. */
export async function playThroughFaults({ servers, token, marker, random, faults }) {
  const pick = () => createClient(servers[Math.floor(Math.random() * servers.length)], token);
  const plays = [];
  for (const fault of faults) {
    for (let n = 0; n < 200 / faults.length; n++) {
      plays.push(
        play(pick, plays.length % 20 === 0 ? "agent" : "chat").then(
          () => null,
          (error) => error,
        ),
      );
    }
    await sleep(random() * 700);
    await fault();
  }
  expect((await Promise.all(plays)).filter(Boolean)).toEqual([]);

  for (const server of servers) {
    const votesIn = async (arena) => (await createClient(server).get(`/leaderboard?arena=${arena}`)).votes;
    expect([await votesIn("chat"), await votesIn("agent")]).toEqual([190, 10]);
  }
  // A battle that was stored but never acknowledged ends too.
  await expect
    .poll(async () => (await pick().get("/status")).queue.map(({ queued, running }) => queued + running))
    .toEqual([0, 0]);
  await expect.poll(() => processesWith(marker)).toEqual([]);
}
