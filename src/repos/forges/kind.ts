import type { ForgeApi } from "./api.ts";
import type { ApiTarget, Item, Target } from "./forge.ts";

export interface RepositoryFacts {
  /** Its name today, which differs from the link's if it was renamed. */
  name: string;
  description: string;
  defaultBranch: string | null;
  isPrivate: boolean;
}

/** All that differs from one kind of forge to another. */
export interface ForgeKind {
  /** Reads a link's path. `target` is null for a page that holds nothing to fetch. */
  parse(segments: string[], url: URL): { repo: string; target: Target | null } | null;
  describe(api: ForgeApi, repo: string): Promise<RepositoryFacts>;
  item(api: ForgeApi, repo: string, target: ApiTarget): Promise<Item>;
  /** The user name that goes with a token in git's basic authentication. */
  gitUser: string;
}
