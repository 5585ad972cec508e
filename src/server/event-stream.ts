import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { Logger } from "pino";

export interface Message {
  id?: number;
  data: unknown;
}

const format = ({ id, data }: Message) =>
  `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

/** Server-sent events, a batch to a write. An empty batch becomes a comment, which keeps proxies from hanging up. */
export function eventStream(
  context: Context,
  log: Logger,
  batches: (signal: AbortSignal) => AsyncIterable<Message[]>,
): Response {
  context.header("x-accel-buffering", "no");
  return streamSSE(context, async (stream) => {
    const closed = new AbortController();
    stream.onAbort(() => closed.abort());
    try {
      for await (const batch of batches(closed.signal)) {
        await stream.write(batch.map(format).join("") || ":\n\n");
      }
    } catch (error) {
      // The client reconnects, and picks up where this left off.
      if (!closed.signal.aborted) log.error({ err: error }, "An event stream failed");
    }
  });
}
