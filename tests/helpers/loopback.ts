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

/** A port that stays free while its server restarts, since it is below those that the system hands out. */
export async function freePort() {
  const port = 10_000 + Math.floor(Math.random() * 20_000);
  const server = createServer().listen(port, "127.0.0.1");
  const isFree = await once(server, "listening").then(
    () => true,
    () => false,
  );
  await new Promise((resolve) => server.close(resolve));
  return isFree ? port : freePort();
}
