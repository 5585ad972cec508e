import { setTimeout as sleep } from "node:timers/promises";
import { cli, serve } from "../tests/helpers/cli.ts";
import { createClient } from "../tests/helpers/client.ts";
import { temporaryFolder, writeFiles } from "../tests/helpers/files.ts";

const open = [];

export function closeLater(thing) {
  open.push(thing);
  return thing;
}

export async function closeAll() {
  for (const thing of open.splice(0).reverse()) await thing.close();
}

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
export const median = (values) => quantile(values, 0.5);

/** Prints a figure. One over its target makes the run fail. */
export function report(name, value, unit, target) {
  const isMissed = target !== undefined && !(value <= target);
  const verdict = target === undefined ? "" : `  ${isMissed ? "MISSED" : "met"}: at most ${target}`;
  console.log(
    `  ${name.padEnd(66)}${value.toFixed(value < 20 ? 2 : 0).padStart(8)} ${unit.padEnd(3)}${verdict}`,
  );
  if (isMissed) process.exitCode = 1;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function repeated(count, measure) {
  const values = [];
  for (let n = 0; n < count; n++) values.push(await measure(n));
  return values;
}

export const model = (name) => ({ organization: "Bench", name, provider: "openai", id: name });

/** The built arena in a process of its own, and an admin's client for it. */
export async function startBuiltArena(config, { files = {}, prepare } = {}) {
  const cwd = writeFiles(temporaryFolder(), {
    "arena.yaml": JSON.stringify({ selfMatchShare: 0, ...config }),
    ...files,
  });
  await prepare?.(cwd);
  const token = (await cli(["token", "bench@example.com", "--role", "admin"], { cwd })).stdout.trim();
  const server = closeLater(await serve(cwd));
  const client = createClient(server, token);
  await client.post("/terms/accept", {});
  return { cwd, server, client, token };
}

/** The latencies of a signed-in request, sent every 10 ms on a clock for as long as `work` takes. */
export async function latenciesDuring(client, work) {
  const requests = [];
  let isOver = false;
  const probing = (async () => {
    while (!isOver) {
      requests.push(timed(() => client.get("/battles")));
      await sleep(10);
    }
  })();
  await work().finally(() => {
    isOver = true;
  });
  await probing;
  return Promise.all(requests);
}
