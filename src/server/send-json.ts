import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";

/** With its length, so that a short answer is not compressed, which would cost more than making it. */
export function sendJson(context: Context, value: unknown, status: ContentfulStatusCode): Response {
  const body = JSON.stringify(value);
  return context.body(body, status, {
    "content-type": "application/json",
    "content-length": String(Buffer.byteLength(body)),
  });
}
