import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { z } from "zod";
import { ArenaError, hasCode, messageOf } from "../protocol/arena-error.ts";

export interface Address {
  host: string;
  port: number;
}

function explain(error: unknown, { host, port }: Address): string {
  if (hasCode(error, "EADDRINUSE")) {
    return `Port ${port} is in use. Stop what is using it, or choose another with --port.`;
  }
  if (hasCode(error, "EACCES")) {
    return `This user may not listen on port ${port}. Choose one above 1023 with --port.`;
  }
  return `Cannot listen on ${host}:${port} (${messageOf(error)}). Check --host.`;
}

/** Takes the port before anything else starts. Until the caller removes the listener, every answer is "not ready". */
export async function listen(address: Address): Promise<{ server: Server; url: string; host: string }> {
  // Longer than the usual proxy keeps an idle connection, so that it is never this end that hangs up on a request.
  const server = createServer({ keepAliveTimeout: 75_000 }, (_request, response) => {
    response.writeHead(503, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { code: "starting", message: "The arena is starting." } }));
  });
  await once(server.listen(address.port, address.host), "listening").catch((error: unknown) => {
    throw new ArenaError(500, "cannot_listen", explain(error, address));
  });

  const { port } = z.object({ port: z.number() }).parse(server.address());
  const reachable = ["0.0.0.0", "::"].includes(address.host) ? "localhost" : address.host;
  return {
    server,
    host: address.host,
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${port}`,
  };
}
