import { z } from "zod";
import type { Target } from "./forge.ts";
import type { ForgeKind } from "./kind.ts";
import { commitTarget, numberedTarget, opening, PATH_PAGES, pathTarget, thread } from "./parts.ts";

const PREFIXES = ["datasets", "spaces"];
const PAGES = [...PATH_PAGES, "resolve", "commit", "discussions"];

const Repository = z.object({
  id: z.string(),
  private: z.boolean().catch(false),
  gated: z.union([z.boolean(), z.string()]).catch(false),
  description: z.string().catch(""),
  tags: z.array(z.string()).catch([]),
});

const Discussion = z.object({
  title: z.string(),
  status: z.string().optional(),
  isPullRequest: z.boolean().catch(false),
  changes: z.object({ base: z.string(), mergeCommitId: z.string().optional() }).nullish(),
  events: z.array(
    z.object({
      author: z.object({ name: z.string() }).nullish(),
      data: z
        .object({ hidden: z.boolean().optional(), latest: z.object({ raw: z.string() }) })
        .nullable()
        .catch(null),
    }),
  ),
});

function parseTarget([page, ...rest]: string[], url: URL): Target | null {
  if (page === undefined || page === "viewer") return { kind: "repository" };
  if (page === "commit") return commitTarget(rest[0]);
  if (page === "discussions") return numberedTarget("discussion", rest[0]);
  return PAGES.includes(page) ? pathTarget(rest, url) : null;
}

/** `datasets/` or `spaces/`, or nothing for a model. */
const prefixOf = (repo: string) =>
  PREFIXES.map((prefix) => `${prefix}/`).find((prefix) => repo.startsWith(prefix)) ?? "";
const apiPath = (repo: string) => (prefixOf(repo) ? `/${repo}` : `/models/${repo}`);

export const huggingface: ForgeKind = {
  gitUser: "user",

  parse(segments, url) {
    const start = PREFIXES.includes(segments[0] ?? "") ? 1 : 0;
    if (segments.length <= start) return null;
    // The oldest repositories have a name and no owner.
    const end = start + (PAGES.includes(segments[start + 1] ?? "") ? 1 : 2);
    return { repo: segments.slice(0, end).join("/"), target: parseTarget(segments.slice(end), url) };
  },

  async describe(api, repo) {
    const { id, description, tags, gated, ...facts } = await api.getAsVisitor(apiPath(repo), Repository);
    // A gated repository opens only to those who have accepted its terms, which the voter may not have.
    const isPrivate = facts.private || gated !== false;
    return {
      name: prefixOf(repo) + id,
      description: description.slice(0, 500) || tags.slice(0, 20).join(", "),
      defaultBranch: "main",
      isPrivate,
    };
  },

  async item(api, repo, { id }) {
    const { events, changes, isPullRequest, ...discussion } = await api.getAsVisitor(
      `${apiPath(repo)}/discussions/${id}`,
      Discussion,
    );
    const title = `${isPullRequest ? "Pull request" : "Discussion"} #${id}: ${discussion.title}`;
    const remarks = events.flatMap(({ author, data }) =>
      data && !data.hidden ? [{ author: author?.name, text: data.latest.raw }] : [],
    );
    const parts = [opening(title, [discussion.status], ""), ...thread("Comments", remarks)];
    return isPullRequest && changes
      ? { title, parts, head: `refs/pr/${id}`, bases: [changes.base] }
      : { title, parts };
  },
};
