import { once } from "node:events";
import { createServer } from "node:http";

/** An HTTP server on a free loopback port. */
export async function serveOnLoopback(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, close: () => server.close().closeAllConnections() };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}
