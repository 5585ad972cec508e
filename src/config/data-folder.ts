import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { ArenaError, messageOf } from "../protocol/arena-error.ts";
import type { Config } from "./schema.ts";
import { keyFromEnv } from "./secret.ts";

/** Where everything lives in a data folder. */
export function dataFolderAt(path: string) {
  const root = resolve(path);
  return {
    root,
    database: join(root, "arena.db"),
    secret: join(root, "secret"),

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
    // It may lie in someone's repository, where it must get into neither a commit nor a contestant's hands.
    if (await mkdir(folder.root, { recursive: true, mode: 0o700 }))
      await writeFile(join(folder.root, ".gitignore"), "*\n");
    for (const inner of [folder.agents, folder.cache, folder.workspaces, folder.scratch]) {
      await mkdir(inner, { recursive: true, mode: 0o700 });
    }
  } catch (error) {
    const message = `Cannot use ${folder.root} as the data folder (${messageOf(error)}). Pass --data DIR.`;
    throw new ArenaError(500, "data_folder", message);
  }
  return folder;
}

/** A PostgreSQL URL, or else the path of the SQLite file. The URL may name a variable as `${NAME}`, to keep its password out of the config. */
export function storeLocation({ database }: Config, folder: DataFolder, env: NodeJS.ProcessEnv): string {
  return (
    database?.replace(/\$\{(\w+)\}/g, (_, name: string) =>
      encodeURIComponent(keyFromEnv(env, name, "The database")),
    ) ?? folder.database
  );
}
