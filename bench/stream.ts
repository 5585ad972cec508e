import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { startProvider } from "../tests/helpers/provider.ts";
import { closeLater, median, model, quantile, report, startBuiltArena } from "./harness.ts";

const CHUNKS = 3000;
const CHUNK_BYTES = 68;
const SECONDS = 60;

/** 200 KB over 60 s, as lines of prose that each start with the time at which they were sent. */
async function* answer() {
  const start = performance.now();
  for (let n = 0; n < CHUNKS; n++) {
    await sleep(start + (n * SECONDS * 1000) / CHUNKS - performance.now());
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

export async function stream() {
  const provider = closeLater(await startProvider(() => ({ text: answer() })));
  const { server, client, token } = await startBuiltArena({
    providers: provider.config,
    models: [model("a"), model("b")],
    limits: { chatSeconds: 2 * SECONDS },
  });
  const { delays, bytes } = await follow(server.url, token, (await client.start()).id);
  if (delays.length !== 2 * CHUNKS) throw new Error(`Only ${delays.length} chunks arrived.`);

  report("Provider chunk to client, median", median(delays), "ms");
  report("Provider chunk to client, p99", quantile(delays, 0.99), "ms", 100);
  report("Bytes sent for each byte of output", bytes / (2 * CHUNKS * CHUNK_BYTES), "x", 2);
}
