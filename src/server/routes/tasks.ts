import { viewAttachment, viewContext } from "../../battles/task-material.ts";
import { previewRepository } from "../../battles/tasks.ts";
import { Context, PreviewRequest, RepositoryPreview } from "../../protocol/context.ts";
import { createRateLimit } from "../rate-limit.ts";
import type { Router } from "../router.ts";
import type { ServerServices } from "../services.ts";

export function taskRoutes(route: Router, services: ServerServices): void {
  const { db } = services.store;
  const previews = createRateLimit({ tries: 60, seconds: 60, refusal: "Too many previews." });

  route(
    {
      method: "post",
      path: "/api/repository/preview",
      access: "voter",
      summary: "What a link gives: its commit, context and suggested commands",
      body: PreviewRequest,
      answer: RepositoryPreview,
    },
    async ({ person, body }) => {
      await previews.take(person.id);
      return previewRepository(services, person, body);
    },
  );

  route(
    {
      method: "get",
      path: "/api/battles/{id}/context",
      access: "viewer",
      summary: "The context that both sides got",
      answer: Context,
    },
    ({ person, params }) => viewContext(db, person, params.id),
  );

  route(
    {
      method: "get",
      path: "/api/battles/{id}/attachments/{number}",
      access: "viewer",
      summary: "An attachment, counting from 0",
      mediaType: "application/octet-stream",
    },
    async ({ context, person, params }) => {
      const { data, mediaType } = await viewAttachment(db, person, params.id, Number(params.number));
      return context.body(new Uint8Array(data), 200, {
        "content-type": mediaType === "text/plain" ? "text/plain; charset=utf-8" : mediaType,
      });
    },
  );
}
