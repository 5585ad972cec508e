import { lstat, readdir, rename, rm, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { DataFolder } from "../config/data-folder.ts";
import { newId } from "../store/ids.ts";

/** The size of all the files in a folder. Git may remove one at any moment. */
export async function folderBytes(path: string): Promise<number> {
  const names = await readdir(path, { recursive: true }).catch(() => []);
  const sizes = await Promise.all(
    names.map((name) =>
      lstat(join(path, name)).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** The mirrors and bases on disk. When they outgrow their room, those unused for longest go, as does any that is too old. */
export function createCache(
  folder: DataFolder,
  { maxBytes, maxAgeMs }: { maxBytes: number; maxAgeMs: number },
) {
  const users = new Map<string, number>();
  const sizes = new Map<string, number>();
  let tidying: Promise<unknown> = Promise.resolve();

  async function evict(): Promise<void> {
    const entries = [];
    for (const name of await readdir(folder.cache)) {
      const path = join(folder.cache, name);
      sizes.set(name, sizes.get(name) ?? (await folderBytes(path)));
      entries.push({ name, path, usedAt: (await lstat(path)).mtimeMs, bytes: sizes.get(name) ?? 0 });
    }

    let total = entries.reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { name, path, bytes, usedAt } of entries.sort((one, other) => one.usedAt - other.usedAt)) {
      if ((total <= maxBytes && usedAt > Date.now() - maxAgeMs) || users.has(name)) continue;
      // Moved first, so that a crash cannot leave half a repository in the cache.
      const bin = join(folder.scratch, newId());
      await rename(path, bin);
      await rm(bin, { recursive: true, force: true });
      sizes.delete(name);
      total -= bytes;
    }
  }

  return {
    /** Runs `work` on an entry's path, which need not exist yet. An entry in use is never evicted. */
    async use<T>(name: string, work: (path: string) => Promise<T>): Promise<T> {
      const path = join(folder.cache, name);
      users.set(name, (users.get(name) ?? 0) + 1);
      try {
        await tidying;
        return await work(path);
      } finally {
        const others = (users.get(name) ?? 1) - 1;
        if (others > 0) users.set(name, others);
        else users.delete(name);
        sizes.delete(name);
        const now = new Date();
        // The entry is missing if it could not be made. An eviction that fails is tried again at the next use.
        tidying = tidying
          .then(() => utimes(path, now, now))
          .then(evict)
          .catch(() => {});
      }
    },

    tidy(): Promise<void> {
      const done = tidying.then(evict);
      tidying = done.catch(() => {});
      return done;
    },

    /** Resolves when no eviction is under way. */
    settled: () => tidying,
  };
}
export type Cache = ReturnType<typeof createCache>;
