// Pieces that the forges share, for reading links and for wording what they point to.

import { z } from "zod";
import type { ApiTarget, GitTarget, Part } from "./forge.ts";

/** Forges give an absent text as null, or not at all. */
export const Text = z.string().nullish();

export const MAX_FAILED_JOBS = 5;

/** `#L10-L20`, `#L10-20` and `#L10C3-L20C9` all name lines 10 to 20. */
export function pathTarget(rest: string[], url: URL): GitTarget {
  if (rest.length === 0) return { kind: "repository" };
  const [, first, last = first] = url.hash.match(/^#L(\d{1,8})(?:C\d+)?(?:-L?(\d{1,8}))?/) ?? [];
  const ends = [Number(first), Number(last)];
  return {
    kind: "path",
    refAndPath: rest.join("/"),
    lines: first ? [Math.max(1, Math.min(...ends)), Math.max(...ends)] : null,
  };
}

export function commitTarget(text: string | undefined): GitTarget | null {
  const commit = text?.replace(/\.(patch|diff)$/, "");
  return commit ? { kind: "commit", commit } : null;
}

/** The pages that every forge gives the same name: a file or folder in its several views. */
export const PATH_PAGES = ["blob", "tree", "blame", "raw", "commits"];

/** With no number, the link is to a list of such items, which says no more than the repository. */
export function numberedTarget(
  kind: ApiTarget["kind"],
  text: string | undefined,
): ApiTarget | GitTarget | null {
  if (text === undefined) return { kind: "repository" };
  const id = text.match(/^(\d{1,15})(\.patch|\.diff)?$/)?.[1];
  return id ? { kind, id } : null;
}

export interface Remark {
  author: string | undefined;
  /** Such as the file and line that it is about. */
  about?: string | undefined;
  text: string | null | undefined;
}

/** A thread as one part. If it has to be cut, its first and last remarks stay. */
export function thread(title: string, remarks: Remark[]): Part[] {
  const written = remarks.filter(({ text, about }) => text?.trim() || about);
  const text = written.map(
    ({ author = "someone", about, text }) => `${author}${about ? ` (${about})` : ""}:\n${text?.trim() ?? ""}`,
  );
  return written.length > 0 ? [{ title, text: text.join("\n\n"), keep: "both" }] : [];
}

export function opening(title: string, facts: (string | undefined)[], body: string | null | undefined): Part {
  return { title, text: `${facts.filter(Boolean).join(", ")}\n\n${body?.trim() ?? ""}`.trim() };
}

/** A job's log without its timestamps, and without the clean-up that follows the last error. */
export function jobLog(name: string, log: string | null): Part[] {
  if (log === null) return [];
  const plain = log
    .replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, "")
    .replace(/section_(start|end):\d+:\S{1,200}\r/g, "");
  const afterError = plain.indexOf("\n", plain.lastIndexOf("##[error]"));
  const text = plain.includes("##[error]") && afterError > 0 ? plain.slice(0, afterError) : plain;
  return [{ title: `Log of the job "${name}"`, text, keep: "end" }];
}
