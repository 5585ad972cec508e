import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { ArenaError } from "../protocol/arena-error.ts";
import type { ServerServices } from "./services.ts";

export function isLoopback(host: string): boolean {
  return /^((.+\.)?localhost|127(\.\d+){3}|\[?::1\]?)$/.test(host);
}

/** Another site must not act through a visitor's browser, with its cookie or by pointing a name at loopback. */
function sameSiteOnly({ url, isPublic }: ServerServices): MiddlewareHandler {
  return async (context, next) => {
    const requested = new URL(context.req.url);
    if (!isPublic && !isLoopback(requested.hostname)) {
      throw new ArenaError(
        403,
        "unknown_host",
        "This arena answers only on loopback. To serve it under a name, set publicUrl.",
      );
    }
    const origin = context.req.header("origin");
    const isForeign = origin !== undefined && origin !== url && URL.parse(origin)?.host !== requested.host;
    if (isForeign && context.req.method !== "GET") {
      throw new ArenaError(
        403,
        "foreign_origin",
        "Requests from other sites are refused. If this is the arena's own address, set publicUrl.",
      );
    }
    await next();
  };
}

/** What every request passes before it reaches a route. */
export function guards(services: ServerServices): MiddlewareHandler[] {
  const self = ["'self'"];
  const none = ["'none'"];
  return [
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: self,
        imgSrc: [...self, "data:"],
        objectSrc: none,
        baseUri: none,
        frameAncestors: none,
        formAction: self,
      },
      referrerPolicy: "same-origin",
      strictTransportSecurity: services.url.startsWith("https:") && "max-age=15552000",
    }),
    sameSiteOnly(services),
  ];
}
