import { readFile } from "node:fs/promises";
import { serveStatic } from "@hono/node-server/serve-static";
import { OpenAPIHono } from "@hono/zod-openapi";
import { compress } from "hono/compress";
import { z } from "zod";
import { packageFile, packageVersion } from "../config/package-file.ts";
import { ArenaError, hasCode } from "../protocol/arena-error.ts";
import { guards } from "./guards.ts";
import { createRouter } from "./router.ts";
import { accountRoutes } from "./routes/account.ts";
import { battleRoutes } from "./routes/battles.ts";
import { leaderboardRoutes } from "./routes/leaderboard.ts";
import { openDataRoutes } from "./routes/open-data.ts";
import { peopleRoutes } from "./routes/people.ts";
import { reviewRoutes } from "./routes/review.ts";
import { setupRoutes } from "./routes/setup.ts";
import { signInRoutes } from "./routes/sign-in.ts";
import { submissionRoutes } from "./routes/submissions.ts";
import { taskRoutes } from "./routes/tasks.ts";
import type { ServerServices } from "./services.ts";

function serveWebApp(app: OpenAPIHono): void {
  const root = packageFile("dist/web");
  app.use("/assets/*", async (context, next) => {
    await next();
    // An asset's name holds its hash.
    if (context.res.ok) context.header("cache-control", "public, max-age=31536000, immutable");
  });
  app.get("/assets/*", serveStatic({ root }), (context) => context.notFound());
  app.get("*", async (context) => context.html(await readFile(`${root}/index.html`, "utf8")));
}

/** What to tell the caller about an error that nobody expected. Its own wording stays in the log. */
function unexpected(error: unknown): ArenaError {
  if (hasCode(error, "SQLITE_FULL") || hasCode(error, "ENOSPC")) {
    return new ArenaError(
      503,
      "disk_full",
      "The arena's disk is full, so nothing was stored. Try again once the host has made room.",
    );
  }
  return new ArenaError(500, "internal", "The arena failed, and nothing was stored. Try again.");
}

export function createApp(services: ServerServices): OpenAPIHono {
  const app = new OpenAPIHono();
  app.use(async (context, next) => {
    context.header("cache-control", "no-store");
    await next();
  });
  app.use(...guards(services), compress());

  const route = createRouter(app, services);
  const open = { method: "get", access: "anyone" } as const;
  route(
    {
      ...open,
      path: "/api/health",
      summary: "Answers once the arena is ready",
      answer: z.object({ ready: z.boolean() }),
    },
    async () => {
      await services.store.db.selectFrom("counters").select("name").execute();
      return { ready: true };
    },
  );
  route(
    { ...open, path: "/api/openapi.json", summary: "This document", mediaType: "application/json" },
    async ({ context }) => {
      return context.json(
        app.getOpenAPI31Document({
          openapi: "3.1.0",
          info: { title: "SE Arena", version: packageVersion() },
        }),
      );
    },
  );
  app.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });

  for (const addRoutes of [
    signInRoutes,
    accountRoutes,
    battleRoutes,
    taskRoutes,
    leaderboardRoutes,
    submissionRoutes,
    setupRoutes,
    peopleRoutes,
    reviewRoutes,
    openDataRoutes,
  ]) {
    addRoutes(route, services);
  }
  app.all("/api/*", () => {
    throw new ArenaError(404, "not_found", "There is no such route. See /api/openapi.json.");
  });
  serveWebApp(app);

  app.onError((error, context) => {
    if (!(error instanceof ArenaError)) {
      services.log.error({ err: error, path: context.req.path }, "A request failed");
    }
    const { status, code, message, retryAt } = error instanceof ArenaError ? error : unexpected(error);
    if (retryAt) context.header("retry-after", String(Math.max(1, Math.ceil((retryAt - Date.now()) / 1000))));
    return context.json({ error: { code, message } }, status);
  });
  return app;
}
