import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createGate, startProvider } from "../tests/helpers/provider.ts";
import {
  closeLater,
  median,
  memoryMb,
  model,
  quantile,
  repeated,
  report,
  startBuiltArena,
} from "./harness.ts";

const CHUNK_BYTES = 68;

/** Lines of prose at a steady rate, each starting with the time at which it was sent. */
async function* answer({ chunks, seconds }) {
  const start = performance.now();
  for (let n = 0; n < chunks; n++) {
    const due = start + (n * seconds * 1000) / chunks;
    await sleep(due - performance.now());
    yield `${`@${performance.now().toFixed(1)} `.padEnd(CHUNK_BYTES - 1, "some words ")}\n`;
  }
}

/** Follows a stream on a bare socket, so that headers and framing are counted too. */
async function follow(url, token, id) {
  const { hostname, port } = new URL(url);
  const socket = connect(Number(port), hostname);
  socket.write(
    `GET /api/battles/${id}/events HTTP/1.1\r\nHost: ${hostname}\r\nAuthorization: Bearer ${token}\r\n\r\n`,
  );
  const delays = [];
  let partial = "";
  let ended = 0;
  for await (const chunk of socket) {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop();
    for (const [, sentAt] of lines.join().matchAll(/@([\d.]+) /g)) {
      delays.push(performance.now() - Number(sentAt));
    }
    ended += lines.filter((line) => line.includes('"status":"done"')).length;
    if (ended === 2) return { delays, bytes: socket.bytesRead };
  }
}

/** Streams answers in some battles at once. The provider starts them, spread over ten seconds, once all are being followed. */
async function streamBattles(battles, pace) {
  const gate = createGate();
  const provider = closeLater(
    await startProvider(() =>
      gate.opened.then(() => sleep(10_000 * Math.random())).then(() => ({ text: answer(pace) })),
    ),
  );
  const { server, client, token } = await startBuiltArena({
    providers: provider.config,
    models: [model("a"), model("b")],
    limits: { chatSeconds: 600 },
  });
  const following = await repeated(battles, async () => ({
    done: follow(server.url, token, (await client.start()).id),
  }));
  while (provider.calls.length < 2 * battles) await sleep(50);
  gate.open();

  const streams = await Promise.all(following.map(({ done }) => done));
  const delays = streams.flatMap((one) => one.delays);
  if (delays.length !== 2 * battles * pace.chunks) throw new Error(`Only ${delays.length} chunks arrived.`);
  return { server, delays, bytesPerByte: streams[0].bytes / (2 * pace.chunks * CHUNK_BYTES) };
}

/** One battle, with 200 KB a side over a minute. */
export async function stream() {
  const { delays, bytesPerByte } = await streamBattles(1, { chunks: 3000, seconds: 60 });
  report("Provider chunk to client, median", median(delays), "ms");
  report("Provider chunk to client, p99", quantile(delays, 0.99), "ms", 100);
  report("Bytes sent for each byte of output", bytesPerByte, "x", 2);
}

/** 200 battles at once, at 20 chunks a second a side. */
export async function crowd() {
  const { server, delays } = await streamBattles(200, { chunks: 800, seconds: 40 });
  report("Chunk delay in 200 simultaneous battles, median", median(delays), "ms");
  report("Chunk delay, p99", quantile(delays, 0.99), "ms", 250);
  report("Peak memory", memoryMb(server.pid).peak, "MB", 500);
}
