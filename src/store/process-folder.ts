import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import Database from "better-sqlite3";
import type { DataFolder } from "../config/data-folder.ts";
import { hasCode } from "../protocol/arena-error.ts";

/** The system frees this lock however the process ends. Returns the way to free it sooner, or null if it is taken. */
function tryToLock(file: string): (() => void) | null {
  const lock = new Database(file, { timeout: 0 });
  try {
    lock.exec("begin exclusive");
    return () => void lock.close();
  } catch (error) {
    lock.close();
    if (hasCode(error, "SQLITE_BUSY")) return null;
    throw error;
  }
}

/**
 * Takes a cache, workspaces and scratch space that no other process uses. The first process in a data folder has
 * those at its top, and each further one has its own under `processes/`.
 */
export async function takeProcessFolder(shared: DataFolder) {
  for (let number = 1; ; number++) {
    const root = number === 1 ? shared.root : join(shared.root, "processes", String(number));
    const own = {
      cache: join(root, "cache"),
      workspaces: join(root, "workspaces"),
      scratch: join(root, "scratch"),
    };
    for (const path of Object.values(own)) await mkdir(path, { recursive: true, mode: 0o700 });
    const release = tryToLock(join(root, "serve.lock"));
    if (release) return { folder: { ...shared, ...own }, isFirst: number === 1, release };
  }
}
