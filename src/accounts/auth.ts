import { betterAuth } from "better-auth";
import { createAuthEndpoint } from "better-auth/api";
import { setSessionCookie } from "better-auth/cookies";
import { z } from "zod";
import { deriveKey } from "../config/secret.ts";
import type { Store } from "../store/store.ts";

/** Starts a session for someone whom a one-time link has vouched for. It has no URL. */
const startSession = createAuthEndpoint(
  { method: "POST", body: z.object({ personId: z.string() }) },
  async (context) => {
    const { internalAdapter } = context.context;
    const user = await internalAdapter.findUserById(context.body.personId);
    if (!user) throw context.error("NOT_FOUND");
    await setSessionCookie(context, { user, session: await internalAdapter.createSession(user.id) });
  },
);

/** Passwords and sessions. Only our own routes call this: better-auth's routes are not mounted. */
export function createAuth(options: { store: Store; secret: string; url: string }) {
  return betterAuth({
    baseURL: options.url,
    secret: deriveKey(options.secret, "sessions").toString("base64"),
    database: { db: options.store.db, type: options.store.kind, transaction: true },
    user: { modelName: "people" },
    session: { modelName: "sessions", expiresIn: 30 * 24 * 3600, disableSessionRefresh: true },
    account: { modelName: "credentials" },
    verification: { modelName: "verifications" },
    emailAndPassword: { enabled: true },
    advanced: { cookiePrefix: "se-arena", ipAddress: { disableIpTracking: true } },
    plugins: [{ id: "links", endpoints: { startSession } }],
    telemetry: { enabled: false },
    logger: { disabled: true },
  });
}
export type Auth = ReturnType<typeof createAuth>;
