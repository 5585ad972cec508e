// Questions to a provider that cost no tokens.

import { z } from "zod";
import { ArenaError, causeOf } from "../protocol/arena-error.ts";
import type { OfferedModel } from "../protocol/setup.ts";
import { tryJson } from "../protocol/text.ts";
import type { WireApi } from "../protocol/vocabulary.ts";
import { authHeaders, chatApiOf, type Provider, WIRE_API_NAMES, withoutKey } from "./provider.ts";

const TIMEOUT_MS = 15_000;
const MAX_PAGES = 20;

const PerToken = z.coerce.number().nonnegative();
const ModelPage = z.object({
  data: z
    .array(
      z.object({
        id: z.string(),
        name: z.string().nullish(),
        display_name: z.string().nullish(),
        context_length: z.number().nullish(),
        max_input_tokens: z.number().nullish(),
        architecture: z
          .object({ input_modalities: z.array(z.string()) })
          .nullish()
          .catch(null),
        pricing: z.object({ prompt: PerToken, completion: PerToken }).nullish().catch(null),
      }),
    )
    .nullish(),
  has_more: z.boolean().nullish(),
  last_id: z.string().nullish(),
  models: z
    .array(
      z.object({
        name: z.string(),
        displayName: z.string().optional(),
        inputTokenLimit: z.number().optional(),
        supportedGenerationMethods: z.array(z.string()).default(["generateContent"]),
      }),
    )
    .optional()
    .catch(undefined),
  nextPageToken: z.string().optional(),
});

function refusal(provider: Provider, code: string, message: string): ArenaError {
  return new ArenaError(400, code, withoutKey(provider, message));
}

async function ask(provider: Provider, path: string, body?: string) {
  try {
    const response = await fetch(provider.baseUrl + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...authHeaders(provider), "content-type": "application/json" },
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    return { status: response.status, text: await response.text() };
  } catch (error) {
    const message = `Cannot reach ${provider.baseUrl} (${causeOf(error)}). Check the URL, and that the server is up.`;
    throw refusal(provider, "provider_unreachable", message);
  }
}

function refuseWrongKey(provider: Provider, { status, text }: { status: number; text: string }): void {
  // Google answers a wrong key with 400.
  if (status !== 401 && status !== 403 && !text.includes("API_KEY_INVALID")) return;
  const cause =
    provider.apiKey === null ? "needs an API key" : "refused the key. Check that it is whole and active";
  throw refusal(provider, "wrong_key", `"${provider.name}" ${cause}.`);
}

function modelsOn(page: z.infer<typeof ModelPage>): OfferedModel[] {
  const perMillion = (perToken: number) => Number((perToken * 1e6).toPrecision(8));
  if (page.data) {
    return page.data.map(({ id, pricing, ...model }) => ({
      id,
      name: model.display_name ?? model.name ?? id,
      vision: model.architecture?.input_modalities.includes("image"),
      contextTokens: model.context_length || model.max_input_tokens || undefined,
      price: pricing
        ? { input: perMillion(pricing.prompt), output: perMillion(pricing.completion) }
        : undefined,
    }));
  }
  return (page.models ?? [])
    .filter((model) => model.supportedGenerationMethods.includes("generateContent"))
    .map(({ name, displayName, inputTokenLimit }) => {
      const id = name.replace(/^models\//, "");
      return { id, name: displayName ?? id, contextTokens: inputTokenLimit };
    });
}

function nextQuery(page: z.infer<typeof ModelPage>): string | null {
  if (page.nextPageToken) return `?pageToken=${encodeURIComponent(page.nextPageToken)}`;
  return page.has_more && page.last_id ? `?after_id=${encodeURIComponent(page.last_id)}` : null;
}

/** The models that a provider offers. */
async function listModels(provider: Provider): Promise<OfferedModel[]> {
  const models: OfferedModel[] = [];
  let query: string | null = "";
  for (let count = 0; query !== null && count < MAX_PAGES; count++) {
    const answer = await ask(provider, `/models${query}`);
    refuseWrongKey(provider, answer);
    const page = ModelPage.safeParse(tryJson(answer.text));
    if (answer.status !== 200 || !page.success) {
      const message = `${provider.baseUrl}/models gave no list of models (status ${answer.status}). Check the URL: most end in /v1.`;
      throw refusal(provider, "no_model_list", message);
    }
    models.push(...modelsOn(page.data));
    query = nextQuery(page.data);
  }
  return models;
}

const INFERENCE_PATHS = { chat: "/chat/completions", responses: "/responses", messages: "/messages" };

/** Sends an empty request, which a provider refuses after it has checked the path and the key. */
export async function probeWireApi(provider: Provider, api: WireApi): Promise<void> {
  if (api === "generateContent") return;
  const answer = await ask(provider, INFERENCE_PATHS[api], "{}");
  refuseWrongKey(provider, answer);
  // Some servers answer a request that names no model with 404, and then say so.
  const isMissing = [404, 405, 501].includes(answer.status) && !/model/i.test(answer.text);
  if (isMissing) {
    throw refusal(
      provider,
      "missing_api",
      `"${provider.name}" does not offer the ${WIRE_API_NAMES[api]} API.`,
    );
  }
}

/** Fails with the cause unless the provider is up and takes its key. Some list their models to anyone. */
export async function testProvider(provider: Provider): Promise<OfferedModel[]> {
  const probe = () => probeWireApi(provider, chatApiOf(provider.protocol));
  const models = await listModels(provider).catch(async (error: unknown) => {
    if (!(error instanceof ArenaError) || error.code !== "no_model_list") throw error;
    // A server that answers but keeps no list is still usable, with model ids typed in by hand.
    await probe().catch(() => Promise.reject(error));
    return [];
  });
  await probe();
  return models;
}
