import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { LanguageModel } from "ai";
import type { Provider } from "./provider.ts";

/** The SDK's model for a provider. The URL and key are always given, or it would read the environment. */
export function languageModel(
  provider: Pick<Provider, "protocol" | "baseUrl" | "apiKey">,
  modelId: string,
): LanguageModel {
  const options = {
    baseURL: provider.baseUrl,
    apiKey: provider.apiKey ?? "",
    // A redirect would carry the key to wherever it points.
    fetch: ((url, init) => fetch(url, { ...init, redirect: "error" })) satisfies typeof fetch,
  };
  switch (provider.protocol) {
    case "openai":
      return createOpenAICompatible({ ...options, name: "provider", includeUsage: true })(modelId);
    case "anthropic":
      return createAnthropic(options)(modelId);
    case "google":
      return createGoogleGenerativeAI(options)(modelId);
  }
}
