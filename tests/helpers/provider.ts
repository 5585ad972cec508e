import { text as readText } from "node:stream/consumers";
import { sendJson, serveOnLoopback } from "./loopback.ts";
import { wireFormatFor } from "./wire-formats.ts";

export const KEY = "sk-made-up-5f1c9e0b7a";

const SHELL_TOOLS = {
  Bash: (command) => ({ command }),
  exec_command: (cmd) => ({ cmd, yield_time_ms: 30_000 }),
  run_shell_command: (command) => ({ command }),
  bash: (command) => ({ command, description: "Runs a command" }),
  shell: (command) => ({ command }),
};

function shellCall(tools, command) {
  const name = Object.keys(SHELL_TOOLS).find((known) => tools?.includes(known));
  const input = SHELL_TOOLS[name](command);
  return { id: `call_${crypto.randomUUID().slice(0, 8)}`, name, input };
}

async function stream(response, format, call, reply) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const send = (data, event) =>
    response.write(
      `${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`,
    );
  const writer = format.writer(send, call.model);
  writer.start();
  if (reply.reasoning) writer.reasoning(reply.reasoning);
  for await (const piece of typeof reply.text === "string" ? [reply.text] : (reply.text ?? [])) {
    writer.text(piece);
  }
  if (reply.ending === "hang") return;
  if (reply.ending === "cut") return response.write("", () => response.destroy());
  if (reply.ending !== "end early") writer.end(reply.command && shellCall(call.tools, reply.command));
  response.end();
}

/**
 * A scripted provider on loopback that speaks all four wire APIs. `provider.script` gets each call and returns
 * `{ text, reasoning, command }`, where `text` may be an iterable of pieces; or `{ status }`; or `{ raw }`.
 */
export async function startProvider(
  script = ({ prompt }) => ({ text: `You said: ${prompt.slice(0, 200)}` }),
) {
  const provider = { script, calls: [], models: ["alpha-1", "beta-2"] };
  const server = await serveOnLoopback(async (request, response) => {
    const { pathname: path } = new URL(request.url, "http://provider");
    const { headers } = request;
    const key =
      headers.authorization?.replace("Bearer ", "") ?? headers["x-api-key"] ?? headers["x-goog-api-key"];
    if (key !== KEY) {
      return sendJson(response, 401, { error: { message: `Incorrect API key provided: ${key}` } });
    }
    if (path.endsWith("/models")) {
      const isGoogle = path.includes("v1beta");
      return sendJson(
        response,
        200,
        isGoogle
          ? { models: provider.models.map((id) => ({ name: `models/${id}` })) }
          : { data: provider.models.map((id) => ({ id })) },
      );
    }

    const format = wireFormatFor(path);
    if (!format || provider.lacks === path) {
      return sendJson(response, 404, { error: { message: "Not found" } });
    }
    const body = JSON.parse(await readText(request));
    if (Object.keys(body).length === 0) {
      return sendJson(response, 400, { error: { message: "A model is required" } });
    }

    const { turns, tools } = format.read(body);
    const model = body.model ?? decodeURIComponent(path.match(/models\/(.*):/)[1]);
    const prompt = turns.findLast(({ role }) => role === "user")?.text ?? "";
    const call = { path, headers, body, model, turns, tools, prompt };
    provider.calls.push(call);

    const reply = await provider.script(call);
    if (reply.status) {
      return sendJson(
        response,
        reply.status,
        { error: { message: reply.message ?? `${model} is unwell` } },
        reply.headers,
      );
    }
    if (reply.raw) return response.writeHead(200, { "content-type": "text/event-stream" }).end(reply.raw);
    await stream(response, format, call, reply);
  });

  const entry = (protocol, version) => ({
    protocol,
    baseUrl: `${server.url}/${version}`,
    apiKeyEnv: "PROVIDER_KEY",
  });
  const config = {
    openai: entry("openai", "v1"),
    anthropic: entry("anthropic", "v1"),
    google: entry("google", "v1beta"),
  };
  return Object.assign(provider, server, { config });
}

/** Something that a script waits at, until the test opens it. */
export function createGate() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
