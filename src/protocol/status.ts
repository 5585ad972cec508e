import { z } from "zod";
import { ARENAS } from "./vocabulary.ts";

/** How the arena is doing, for admins. */
export const Status = z.object({
  spending: z.object({
    dollarsPerDay: z.number().nullable(),
    days: z
      .array(z.object({ day: z.string(), dollars: z.number() }))
      .describe("The last 30, in UTC, oldest first"),
    guardrailToday: z.number(),
  }),
  queue: z.array(
    z.object({
      arena: z.enum(ARENAS),
      queued: z.number(),
      running: z.number(),
      waitingSince: z.number().nullable(),
    }),
  ),
  contestants: z.array(
    z.object({
      id: z.string(),
      arena: z.enum(ARENAS),
      label: z.string(),
      dollarsToday: z.number().nullable().describe("Null with no price"),
      rounds: z.number().describe("Those that ended in the last 24 hours"),
      providerFailures: z.number(),
      ownFailures: z.number(),
      problem: z.string().nullable(),
      restUntil: z.number().nullable(),
    }),
  ),
});
export type Status = z.infer<typeof Status>;
