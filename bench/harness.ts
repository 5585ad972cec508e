import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { closeLater } from "../tests/helpers/cleanup.ts";
import { serve, signIn, withConfig } from "../tests/helpers/cli.ts";

export { closeLater };

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
export const median = (values) => quantile(values, 0.5);

/** Prints a figure. One that misses its target makes the run fail. */
export function report(name, value, unit, target) {
  const { atLeast, atMost } = typeof target === "number" ? { atMost: target } : (target ?? {});
  const isMissed = target !== undefined && !(atLeast ? value >= atLeast : value <= atMost);
  const bound = atLeast ? `at least ${atLeast}` : `at most ${atMost}`;
  const verdict = target === undefined ? "" : `  ${isMissed ? "MISSED" : "met"}: ${bound}`;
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
export async function startBuiltArena(config, { files = {}, prepare, ...options } = {}) {
  const cwd = withConfig({ selfMatchShare: 0, ...config }, files);
  await prepare?.(cwd);
  const server = closeLater(await serve(cwd, options));
  const client = await signIn(cwd, server);
  return { cwd, server, client, token: client.token };
}

/** A process's resident memory now, and at its peak. */
export function memoryMb(pid) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const [now, peak] = ["VmRSS", "VmHWM"].map(
    (field) => Number(status.match(`${field}:\\s+(\\d+)`)[1]) / 1024,
  );
  return { now, peak };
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
