import pLimit from "p-limit";
import { z } from "zod";
import { OPEN_DATA } from "../../datasets/open-data/files.ts";
import { ArenaError } from "../../protocol/arena-error.ts";
import { ARENAS, DATA_FILES } from "../../protocol/vocabulary.ts";
import { clientAddress } from "../client-address.ts";
import { download } from "../download.ts";
import { createRateLimit } from "../rate-limit.ts";
import type { Router } from "../router.ts";
import type { ServerServices } from "../services.ts";

export function openDataRoutes(
  route: Router,
  { store, secret, scrubber, config, isPublic }: ServerServices,
): void {
  const downloads = createRateLimit({
    tries: isPublic ? 24 : undefined,
    seconds: 3600,
    refusal: "Too many downloads from your network.",
  });
  const oneAtATime = pLimit(1);

  /** All downloads together keep at most one core busy. One that nobody reads holds up no other. */
  async function* inTurn(pieces: AsyncGenerator<string>): AsyncGenerator<string> {
    const next = () => oneAtATime(() => pieces.next());
    try {
      for (let piece = await next(); !piece.done; piece = await next()) yield piece.value;
    } finally {
      await pieces.return(undefined);
    }
  }

  route(
    {
      method: "get",
      access: "anyone",
      path: "/api/data/{file}",
      summary: `A file of the open data set: ${DATA_FILES.join(", ")}`,
      query: z.object({ arena: z.enum(ARENAS).optional() }),
      mediaType: "application/jsonl",
    },
    async ({ context, params, query }) => {
      const name = DATA_FILES.find((known) => known === params.file);
      if (!name) throw new ArenaError(404, "not_found", `The files are ${DATA_FILES.join(", ")}.`);
      await downloads.take(clientAddress(context, config.trustedProxies));
      return download(
        context,
        name,
        inTurn(
          OPEN_DATA[name]({
            db: store.db,
            secret,
            scrub: scrubber.ask,
            url: config.publicUrl,
            arena: query.arena,
          }),
        ),
      );
    },
  );
}
