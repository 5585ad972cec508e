import type { Auth, createAuth } from "./auth.ts";

export type LazyAuth = () => Promise<Auth>;

/** better-auth takes as long to load as all the rest of a server, and one that sees only API tokens never needs it. */
export function createLazyAuth(options: Parameters<typeof createAuth>[0]): LazyAuth {
  let auth: Promise<Auth> | undefined;
  return () => {
    auth ??= import("./auth.ts").then((loaded) => loaded.createAuth(options));
    return auth;
  };
}
