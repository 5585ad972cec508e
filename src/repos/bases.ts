import { rename } from "node:fs/promises";
import { join } from "node:path";
import type { DataFolder } from "../config/data-folder.ts";
import { packageFile } from "../config/package-file.ts";
import { PRACTICE_REPOSITORY } from "../protocol/vocabulary.ts";
import { removeTree } from "../sandbox/box.ts";
import { git, gitText, initBare } from "../sandbox/git.ts";
import { exists, runCommand } from "../sandbox/host-command.ts";
import type { Base } from "../sandbox/workspace.ts";
import { newId } from "../store/ids.ts";
import type { RepositoryPin } from "../store/values.ts";
import { ANY_OWNER } from "./local.ts";

const FETCH_SECONDS = 300;

/** A fixed author and date give a bundled repository the same commit on every machine. */
const FIXED_AUTHOR = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "SE Arena"],
    [`GIT_${role}_EMAIL`, "arena@arena.invalid"],
    [`GIT_${role}_DATE`, "2025-01-01T00:00:00Z"],
  ]),
);

async function commitFolder(gitDir: string, folder: string | null): Promise<string> {
  const env = { ...FIXED_AUTHOR, GIT_DIR: gitDir, GIT_INDEX_FILE: `${gitDir}.index` };
  if (folder)
    await git([`--work-tree=${folder}`, "-c", "core.fileMode=false", "add", "--all"], { env, cwd: folder });
  const tree = await gitText(["write-tree"], { env });
  await removeTree(env.GIT_INDEX_FILE);
  return gitText(["commit-tree", "-m", "Start", tree], { env });
}

async function fetchCommit(gitDir: string, { source, commit }: RepositoryPin): Promise<string> {
  const uploadPack = `--upload-pack=git ${ANY_OWNER.map((word) => `'${word}'`).join(" ")} upload-pack`;
  const flags = [
    "--quiet",
    "--depth=1",
    "--keep",
    "--no-tags",
    "--no-write-fetch-head",
    "--no-auto-gc",
    uploadPack,
  ];
  const signal = AbortSignal.timeout(FETCH_SECONDS * 1000);
  await git([`--git-dir=${gitDir}`, "fetch", ...flags, "--", source, commit], { signal });
  return commit;
}

/** Cuts and caches bases: one commit each, so that later history cannot leak an answer. */
export function createBases(folder: DataFolder) {
  const cutting = new Map<string, Promise<Base>>();

  async function cut(key: string, fill: (gitDir: string) => Promise<string>): Promise<Base> {
    const path = join(folder.cache, `${key}.git`);
    if (await exists(path))
      return { path, commit: await gitText([`--git-dir=${path}`, "rev-parse", "HEAD"]) };

    const draft = join(folder.scratch, newId());
    try {
      await initBare(draft);
      const commit = await fill(draft);
      await git([`--git-dir=${draft}`, "update-ref", "HEAD", commit]);
      // A sandbox reads it as another user.
      await runCommand(["chmod", "-R", "a+rX", draft]);
      await rename(draft, path);
      return { path, commit };
    } finally {
      await removeTree(draft);
    }
  }

  /** Simultaneous battles share one cut. */
  function shared(key: string, fill: (gitDir: string) => Promise<string>): Promise<Base> {
    const base = cutting.get(key) ?? cut(key, fill).finally(() => cutting.delete(key));
    cutting.set(key, base);
    return base;
  }

  const practice = () =>
    shared("practice", (gitDir) => commitFolder(gitDir, packageFile("practice/repository")));

  return {
    /** The base for a task's repository, or an empty one for a task with none. */
    get(pin: RepositoryPin | null): Promise<Base> {
      if (pin === null) return shared("empty", (gitDir) => commitFolder(gitDir, null));
      if (pin.source === PRACTICE_REPOSITORY) return practice();
      return shared(pin.commit, (gitDir) => fetchCommit(gitDir, pin));
    },

    async pinPractice(): Promise<RepositoryPin> {
      return { name: PRACTICE_REPOSITORY, source: PRACTICE_REPOSITORY, commit: (await practice()).commit };
    },
  };
}
export type Bases = ReturnType<typeof createBases>;
