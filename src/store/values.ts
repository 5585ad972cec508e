// The shapes of the store's JSON columns. Changing one needs a migration, like changing a column.

import type { Manifest, Price, ProviderAddress } from "../protocol/contestant.ts";

export interface StoredProvider extends ProviderAddress {
  sealedKey: string | null;
}

export interface ModelSpec {
  provider: string;
  id: string;
  contextTokens?: number;
  price?: Price;
}

export type ContestantSpec =
  | { kind: "model"; model: ModelSpec }
  | { kind: "preset"; preset: string; model: ModelSpec }
  /** `installedIn` names the folder, among the agents, that a submitted package is installed into. */
  | { kind: "manifest"; manifest: Manifest; model: ModelSpec | null; installedIn?: string; version?: string };

export interface RepositoryPin {
  /** As a person would name it. */
  name: string;
  /** Where git fetches it from. */
  source: string;
  commit: string;
}
