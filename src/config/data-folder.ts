import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ArenaError, messageOf } from "../protocol/arena-error.ts";

/** Where everything lives in a data folder. */
export function dataFolderAt(path: string) {
  const root = resolve(path);
  return {
    root,
    database: join(root, "arena.db"),
    secret: join(root, "secret"),
    lock: join(root, "serve.lock"),
    agents: join(root, "agents"),
    cache: join(root, "cache"),
    workspaces: join(root, "workspaces"),
    /** Emptied at every start. */
    scratch: join(root, "scratch"),
  };
}
export type DataFolder = ReturnType<typeof dataFolderAt>;

/** Creates the data folder if need be, closed to other users. */
export async function openDataFolder(path: string): Promise<DataFolder> {
  const folder = dataFolderAt(path);
  try {
    await mkdir(folder.root, { recursive: true, mode: 0o700 });
    for (const inner of [folder.agents, folder.cache, folder.workspaces, folder.scratch]) {
      await mkdir(inner, { recursive: true, mode: 0o700 });
    }
  } catch (error) {
    const message = `Cannot use ${folder.root} as the data folder (${messageOf(error)}). Pass --data DIR.`;
    throw new ArenaError(500, "data_folder", message);
  }
  return folder;
}
