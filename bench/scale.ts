import { setTimeout as sleep } from "node:timers/promises";
import { withConfig, work } from "../tests/helpers/cli.ts";
import { databaseIn, startPostgres } from "../tests/helpers/postgres.ts";
import { startProvider } from "../tests/helpers/provider.ts";
import { closeLater, median, memoryMb, model, repeated, report, startBuiltArena, timed } from "./harness.ts";

const BATTLES = 10_000;
const AT_ONCE = 20;

/** Whole battles, each followed on its stream, voted on and revealed. */
export async function memory() {
  const provider = closeLater(
    await startProvider(() => ({ text: Array(10).fill("Some words of an answer. ".repeat(8)) })),
  );
  const { server, client } = await startBuiltArena({
    providers: provider.config,
    models: [model("a"), model("b")],
  });
  const sizes = [];
  let started = 0;
  async function player() {
    while (started++ < BATTLES) {
      const { id } = await client.start({ prompt: `Fix bug ${started}` });
      let ended = 0;
      for await (const { status } of client.events(id)) if (status === "done" && ++ended === 2) break;
      await client.reveal(id);
      provider.calls.length = 0;
      sizes.push(memoryMb(server.pid).now);
    }
  }
  const ms = await timed(() => Promise.all(Array.from({ length: AT_ONCE }, player)));

  const [early, late] = [median(sizes.slice(2000, 3000)), median(sizes.slice(-1000))];
  report("Whole battles a second, 20 at a time", (1000 * BATTLES) / ms, "");
  report("Memory over battles 2,001 to 3,000, median", early, "MB");
  report("Over the last 1,000 of 10,000, as a multiple of that", late / early, "x", 1.1);
}

/** 16 battles between agents that wait for 10 seconds, on PostgreSQL, with room for one battle in each worker. */
export async function workers() {
  const postgres = closeLater(await startPostgres({ isDurable: true }));
  const agents = ["One", "Two"].map((name) => ({
    organization: "Bench",
    name,
    bin: "waits",
    promptStyle: "none",
    followupStyle: "none",
  }));
  const config = { database: await databaseIn(postgres.url), agents, sandbox: { capacity: 2 } };
  const env = { SE_ARENA_SECRET: "made-up-secret-".repeat(3) };
  const { client } = await startBuiltArena(config, { args: ["--no-worker"], env });
  const addWorker = async () =>
    closeLater(
      await work(withConfig(config, { "data/agents/bin/waits": "#!/bin/sh\nsleep 10; echo Done" }), { env }),
    );

  async function runBattles() {
    const battles = await repeated(16, () => client.start({ arena: "agent" }));
    while ((await client.get("/status")).queue.some(({ queued, running }) => queued + running > 0))
      await sleep(200);
    for (const { id } of battles) if (!(await client.reveal(id)).counted) throw new Error("A round failed.");
  }
  await addWorker();
  const one = await timed(runBattles);
  await repeated(3, addWorker);
  const four = await timed(runBattles);
  report("32 agent rounds that wait for 10 s, with one worker", one / 1000, "s");
  report("Four workers, as a multiple of that speed", one / four, "x", { atLeast: 3.5 });
}
