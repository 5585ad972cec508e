import { contextTokens, trimContext } from "../contestants/context-text.ts";
import type { Exchange, RoundRequest } from "../contestants/round.ts";
import { countTokensGently, IMAGE_TOKENS } from "../contestants/tokens.ts";
import type { Context } from "../protocol/context.ts";

/** For the roles and separators around an exchange's two messages. */
const EXCHANGE_OVERHEAD = 12;

/** Its attachments are images. Those that are text are part of the context. */
export type Conversation = Pick<RoundRequest, "history" | "prompt" | "context" | "attachments">;

export interface Fitted {
  kept: Exchange[];
  dropped: Exchange[];
  context: Context | null;
  /** Set aside for a summary of what was dropped. */
  summaryTokens: number;
  tokens: number;
}

/** Whether a conversation surely fits, without counting: no token is shorter than a byte. */
export function surelyFits({ history, prompt, context, attachments }: Conversation, room: number): boolean {
  const bytes = history.reduce(
    (sum, { prompt, text }) => sum + Buffer.byteLength(prompt + text) + EXCHANGE_OVERHEAD,
    Buffer.byteLength(prompt),
  );
  return bytes + contextTokens(context) + attachments.length * IMAGE_TOKENS <= room;
}

/** Keeps the newest question, then as much of the context as fits, then the newest whole exchanges that fit. */
export async function fitWindow(
  conversation: Conversation,
  room: number,
  wantedSummaryTokens: number,
): Promise<Fitted> {
  const { history, prompt, attachments } = conversation;
  const essential = (await countTokensGently(prompt)) + attachments.length * IMAGE_TOKENS;
  const context = conversation.context && trimContext(conversation.context, room - essential);
  let tokens = essential + contextTokens(context);

  const sizes = [];
  for (const exchange of history) {
    sizes.push((await countTokensGently(exchange.prompt + exchange.text)) + EXCHANGE_OVERHEAD);
  }
  const overflows = sizes.reduce((sum, size) => sum + size, tokens) > room;
  const summaryTokens = overflows && tokens + wantedSummaryTokens <= room ? wantedSummaryTokens : 0;
  tokens += summaryTokens;

  let firstKept = history.length;
  for (const size of sizes.toReversed()) {
    if (tokens + size > room) break;
    tokens += size;
    firstKept -= 1;
  }
  return {
    kept: history.slice(firstKept),
    dropped: history.slice(0, firstKept),
    context,
    summaryTokens,
    tokens,
  };
}
