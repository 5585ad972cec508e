import { existsSync } from "node:fs";
import { PRACTICE_REPOSITORY } from "../protocol/vocabulary.ts";
import { isLink } from "../repos/link.ts";

/** Whether a repository as someone wrote it is the folder at `path`. One that is there wins, though `next.js` looks like a host. */
export function meansFolder(repo: string, path: string): boolean {
  return repo !== PRACTICE_REPOSITORY && (!isLink(repo) || existsSync(path));
}
