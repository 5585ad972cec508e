import { setTimeout as sleep } from "node:timers/promises";
import { startProvider } from "../tests/helpers/provider.ts";
import { closeLater, median, model, quantile, repeated, report, startBuiltArena, timed } from "./harness.ts";

/** A real set of 1,000 tasks by 10 contestants, so 45,000 pairs, of which one judge votes on 500. */
export async function judging() {
  const provider = closeLater(
    await startProvider((call) => ({ text: `Answer ${call.model.length}. ${"Some words. ".repeat(200)}` })),
  );
  const models = Array.from({ length: 10 }, (_, n) => model(`m${"x".repeat(n)}`));
  const { client } = await startBuiltArena({ providers: provider.config, models });
  const tasks = Array.from({ length: 1000 }, (_, n) => ({ prompt: `Fix bug ${n}` }));
  await client.post("/task-sets", { name: "Bench", arena: "chat", tasks });
  while ((await client.get("/task-sets")).sets[0].state !== "finished") await sleep(2000);

  const times = await repeated(500, async () => {
    let battle;
    const ms = await timed(async () => (battle = await client.post("/judging/next", {})));
    await client.reveal(battle.id, Math.random() < 0.5 ? "a" : "b");
    return ms;
  });
  report("The next pair from 1,000 tasks by 10 contestants, median", median(times), "ms");
  report("The next pair, p99", quantile(times, 0.99), "ms", 100);
}
