import { storeLocation } from "../config/data-folder.ts";
import { loadSecret } from "../config/secret.ts";
import { restoreBackup, writeBackup } from "../datasets/backup.ts";
import { count } from "../protocol/format.ts";
import { connectStore, describeLocation, explainFailure, openStore } from "../store/store.ts";
import { openPlace, type PlaceOptions, withStore } from "./place.ts";

export function backup(file: string, options: PlaceOptions): Promise<void> {
  return withStore(
    options,
    async (store, { folder }) => {
      const rows = await writeBackup(store, file, await loadSecret(folder, process.env));
      console.log(`Wrote ${count(rows, "row")} to ${file}`);
      console.error("The arena's secret is not in it. Keep that too, somewhere else.");
    },
    { mustExist: true },
  );
}

export async function restore(file: string, options: PlaceOptions): Promise<void> {
  const { config, folder } = await openPlace(options);
  const location = storeLocation(config, folder, process.env);
  const secret = await loadSecret(folder, process.env);
  const store = connectStore(location);
  const { rows, isSameSecret } = await store.db.introspection
    .getTables()
    .catch((error: unknown) => Promise.reject(explainFailure(location, error)))
    .then(() => restoreBackup(store, file, secret))
    .finally(store.close);
  await (await openStore(location)).close();

  console.log(`Restored ${count(rows, "row")} into ${describeLocation(location)}`);
  if (isSameSecret) return;
  console.error(
    `Warning: the arena's secret here does not match the one that the backup was made under. Before you start the arena, set SE_ARENA_SECRET to that one, or copy its file to ${folder.secret}. ` +
      "Otherwise provider keys from the set-up page must be entered again, everyone is signed out, and the open data's pseudonyms change.",
  );
}
