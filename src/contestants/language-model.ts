import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModel } from "ai";
import type { Provider } from "./provider.ts";

/** The SDK's model for a provider. The URL and key are always given, or it would read the environment. */
export function languageModel(
  provider: Pick<Provider, "protocol" | "baseUrl" | "apiKey">,
  modelId: string,
  ownFetch?: typeof fetch,
): LanguageModel {
  // OpenAI's own reasoning models refuse `max_tokens`, which is all that many compatible servers know.
  const isOpenAi = /(^api\.openai\.com|\.openai\.azure\.com)$/.test(new URL(provider.baseUrl).hostname);
  const transformRequestBody = ({ max_tokens, ...body }: Record<string, unknown>) => ({
    ...body,
    [isOpenAi ? "max_completion_tokens" : "max_tokens"]: max_tokens,
  });

  const options = { baseURL: provider.baseUrl, apiKey: provider.apiKey ?? "", fetch: ownFetch };
  switch (provider.protocol) {
    case "openai":
      return createOpenAICompatible({
        ...options,
        name: "provider",
        includeUsage: true,
        transformRequestBody,
      })(modelId);
    case "anthropic":
      return createAnthropic(options)(modelId);
    case "google":
      return createGoogleGenerativeAI(options)(modelId);
  }
}
