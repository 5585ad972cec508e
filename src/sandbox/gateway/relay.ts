import type { ServerResponse } from "node:http";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Tokens } from "../../contestants/round.ts";
import { tryJson } from "../../protocol/text.ts";
import { latestTotals, readReply } from "./usage.ts";

/** Filled in as a reply passes, so that one cut short is still accounted for. */
export interface Progress {
  tokens: Tokens;
  events: number;
  heardAt: number;
}

/** An error in a shape that the clients of all four wire APIs can read. */
export function sendError(
  response: ServerResponse,
  status: number,
  message: string,
  code = "gateway_error",
): void {
  if (response.headersSent) {
    response.destroy();
    return;
  }
  const type = status === 400 ? "invalid_request_error" : "api_error";
  response.writeHead(status, { "content-type": "application/json" });
  response.end(JSON.stringify({ type: "error", error: { type, code, message } }));
}

function account(progress: Progress, data: string) {
  const reply = readReply(tryJson(data));
  // Thrown before the data is passed on: a provider's own error text never enters a sandbox.
  if (!reply || reply.isError) throw new Error(`The provider sent: ${data.slice(0, 1000)}`);
  progress.events += 1;
  progress.heardAt = Date.now();
  if (reply.tokens) progress.tokens = latestTotals(progress.tokens, reply.tokens);
  return reply;
}

/** Passes a successful reply to the agent while reading its usage. Throws if it is rubbish or cut short. */
export async function relay(reply: Response, response: ServerResponse, progress: Progress): Promise<void> {
  if (!reply.body || !reply.headers.get("content-type")?.includes("text/event-stream")) {
    const text = await reply.text();
    account(progress, text);
    response.writeHead(200, { "content-type": "application/json" }).end(text);
    return;
  }

  response.writeHead(200, { "content-type": "text/event-stream" });
  let isComplete = false;
  const events = reply.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { event, data } of events) {
    if (data === "") continue;
    if (data === "[DONE]" || account(progress, data).isLast) isComplete = true;
    response.write(`${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`);
  }
  if (!isComplete) throw new Error("The provider's stream ended before its last event.");
  response.end();
}
