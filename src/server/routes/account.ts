import type { Context } from "hono";
import { z } from "zod";
import { hasPassword } from "../../accounts/people.ts";
import {
  changeCredentials,
  resetPassword,
  signIn,
  signInAsOwner,
  signOut,
  signUp,
} from "../../accounts/sign-in.ts";
import { acceptTerms, hasAcceptedTerms, TERMS } from "../../accounts/terms.ts";
import { arenaState } from "../../battles/arena-state.ts";
import { PRACTICE_TASK } from "../../contestants/practice/contestants.ts";
import {
  Email,
  NewCredentials,
  Password,
  type Person,
  Session,
  SignUp,
  Terms,
} from "../../protocol/account.ts";
import { hasRole } from "../../protocol/vocabulary.ts";
import { createRateLimit } from "../rate-limit.ts";
import type { Router } from "../router.ts";
import type { ServerServices } from "../services.ts";

const GUESSES = { tries: 10, seconds: 300, refusal: "Too many wrong passwords." };

function setCookies(context: Context, cookies: string[]): void {
  for (const cookie of cookies) context.header("set-cookie", cookie, { append: true });
}

async function viewSession(services: ServerServices, person: Person | null): Promise<Session> {
  const { db } = services.store;
  return {
    person: person && {
      ...person,
      acceptedTerms: await hasAcceptedTerms(db, person.id),
      hasPassword: await hasPassword(db, person.id),
    },
    signUp: services.signUp,
    forges: services.repositories.hosts,
    arenas: { chat: await arenaState(services, "chat"), agent: await arenaState(services, "agent") },
    localRepositories: person && hasRole(person.role, "member") ? services.config.localRepositories : [],
    practiceTask: PRACTICE_TASK,
  };
}

export function accountRoutes(route: Router, services: ServerServices): void {
  const guesses = createRateLimit(GUESSES);

  /** Slows down the guessing of one account's password. */
  async function guessing(email: string, attempt: () => Promise<string[]>): Promise<string[]> {
    await guesses.take(email);
    const cookies = await attempt();
    await guesses.reset(email);
    return cookies;
  }

  const open = { method: "post", access: "anyone" } as const;

  route(
    {
      method: "get",
      path: "/api/session",
      access: "anyone",
      summary: "Who is signed in, and the state of each arena",
      answer: Session,
    },
    ({ person }) => viewSession(services, person),
  );

  route(
    { ...open, path: "/api/sign-up", summary: "Create an account and sign in", body: SignUp },
    async ({ context, body }) => setCookies(context, await signUp(services, body)),
  );

  route(
    {
      ...open,
      path: "/api/sign-in",
      summary: "Sign in with a password",
      body: z.strictObject({ email: Email, password: z.string().max(128) }),
    },
    async ({ context, body }) =>
      setCookies(context, await guessing(body.email, () => signIn(services, body))),
  );

  route(
    {
      ...open,
      path: "/api/sign-in/owner",
      summary: "Sign in with the owner's one-time link",
      body: z.strictObject({ token: z.string() }),
    },
    async ({ context, body }) => setCookies(context, await signInAsOwner(services, body.token)),
  );

  route(
    {
      ...open,
      path: "/api/sign-in/reset",
      summary: "Set a new password with a reset link",
      body: z.strictObject({ token: z.string(), password: Password }),
    },
    async ({ context, body }) => setCookies(context, await resetPassword(services, body)),
  );

  route({ ...open, path: "/api/sign-out", summary: "End this browser's session" }, async ({ context }) =>
    setCookies(context, await signOut(services, context.req.raw.headers)),
  );

  route(
    {
      method: "put",
      path: "/api/account/credentials",
      access: "voter",
      summary: "Change your address and password",
      body: NewCredentials,
    },
    async ({ context, person, body }) =>
      setCookies(context, await guessing(person.email, () => changeCredentials(services, person, body))),
  );

  route(
    { method: "get", path: "/api/terms", access: "anyone", summary: "The current terms", answer: Terms },
    async () => TERMS,
  );

  route(
    { method: "post", path: "/api/terms/accept", access: "voter", summary: "Accept the current terms" },
    ({ person }) => acceptTerms(services.store.db, person.id),
  );
}
