import type { Migration } from "kysely";
import { firstSchema } from "./0001-first-schema.ts";

/** Run in order of name. A released migration is never edited. */
export const migrations: Record<string, Migration> = { "0001-first-schema": firstSchema };
