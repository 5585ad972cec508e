import { APICallError, type ModelMessage, streamText } from "ai";
import { languageModel } from "../contestants/language-model.ts";
import { type Provider, retryAfterMs, withoutKey } from "../contestants/provider.ts";
import { isStall, type Trouble } from "../contestants/provider-trouble.ts";
import type { RoundEnding, RoundRequest, Tokens } from "../contestants/round.ts";
import { providerFailure } from "../protocol/failures.ts";
import type { ModelSpec } from "../store/values.ts";
import { cleanText, createStreamCleaner } from "./clean-stream.ts";
import { createThinkSplitter } from "./think-block.ts";

const MAX_ANSWER_LENGTH = 2_000_000;

// The SDK would print its warnings to the console, naming the model.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** Providers refuse an empty message, and some refuse two prompts in a row. */
function toMessages({ history, prompt }: RoundRequest): ModelMessage[] {
  const earlier = history.flatMap((exchange): ModelMessage[] => [
    { role: "user", content: exchange.prompt },
    { role: "assistant", content: exchange.text.trim() === "" ? "(no answer)" : exchange.text },
  ]);
  return [...earlier, { role: "user", content: prompt }];
}

function troubleFrom(error: unknown, provider: Provider): Trouble {
  const call = APICallError.isInstance(error) ? error : undefined;
  const wording = error instanceof Error ? error.message : JSON.stringify(error);
  const status = call?.responseBody?.includes("API_KEY_INVALID") ? 401 : call?.statusCode;
  return {
    failure: providerFailure(status),
    detail: cleanText(withoutKey(provider, `${call?.statusCode ?? ""} ${wording}`))
      .trim()
      .slice(0, 2000),
    retryAfterMs: retryAfterMs(call?.responseHeaders?.["retry-after"]),
  };
}

/** Cleans a model's pieces on their way to the voter, and keeps count of them. */
function createAnswer(emit: RoundRequest["emit"]) {
  const cleaners = { text: createStreamCleaner(), reasoning: createStreamCleaner() };
  const answer = { length: 0, hasText: false };
  const splitter = createThinkSplitter((piece) => {
    answer.hasText ||= piece.type === "text" && piece.text.trim() !== "";
    emit(piece);
  });

  function pass(type: "text" | "reasoning", text: string): void {
    if (type === "text") splitter.push(text);
    else if (text !== "") emit({ type, text });
  }

  return Object.assign(answer, {
    push(type: "text" | "reasoning", piece: string): void {
      answer.length += piece.length;

      pass(type, cleaners[type].push(piece));
    },
    end(): void {
      pass("reasoning", cleaners.reasoning.end());
      pass("text", cleaners.text.end());
      splitter.end();
    },
  });
}

/** Streams one answer from a model. */
export async function runChat(
  request: RoundRequest,
  provider: Provider,
  model: ModelSpec,
): Promise<RoundEnding> {
  const startedAt = performance.now();
  const timeout = AbortSignal.timeout(Math.ceil(request.seconds * 1000));
  const finished = new AbortController();
  const answer = createAnswer(request.emit);
  let heardAt = startedAt;
  let tokens: Tokens | null = null;
  let trouble: Trouble | null = null;

  try {
    const { fullStream } = streamText({
      model: languageModel(provider, model.id, () => {
        heardAt = performance.now();
      }),
      messages: toMessages(request),
      maxRetries: 0,
      abortSignal: AbortSignal.any([request.signal, timeout, finished.signal]),
      // Errors arrive in the stream too. Without this they would also be printed, request and all.
      onError() {},
    });
    for await (const part of fullStream) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") answer.push("text", part.text);
      if (part.type === "reasoning-delta") answer.push("reasoning", part.text);
      if (part.type === "finish") {
        if (part.rawFinishReason === undefined) throw new Error("The stream ended before its last event.");
        const { inputTokens: input, outputTokens: output = 0, inputTokenDetails } = part.totalUsage;
        if (input !== undefined)
          tokens = { input, output, cachedInput: inputTokenDetails.cacheReadTokens ?? 0 };
      }
      if (answer.length > MAX_ANSWER_LENGTH) {
        trouble = { failure: "output_limit", detail: "" };
        break;
      }
    }
  } catch (error) {
    trouble = troubleFrom(error, provider);
  }
  finished.abort();
  answer.end();

  const measured = { tokens, seconds: (performance.now() - startedAt) / 1000 };
  if (request.signal.aborted) return { ...measured, status: "stopped", trouble: null };
  if (timeout.aborted) {
    const stalled = isStall(
      { silentMs: performance.now() - heardAt, hasAnswered: answer.length > 0 },
      request.seconds,
    );
    return {
      ...measured,
      status: "timed_out",
      trouble: stalled ? { failure: "provider_stalled", detail: "" } : null,
    };
  }
  if (!answer.hasText) trouble ??= { failure: "nothing_produced", detail: "" };
  return { ...measured, status: trouble ? "failed" : "done", trouble };
}
