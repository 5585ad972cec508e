import { openDataFolder } from "../config/data-folder.ts";
import { loadConfig } from "../config/load-config.ts";
import { openStore, type Store } from "../store/store.ts";

export interface PlaceOptions {
  config?: string;
  data: string;
}

/** The config and the data folder that a command's options name. */
export async function openPlace(options: PlaceOptions) {
  // A sandbox's user must be able to read what is mounted for it. The data folder itself keeps others out.
  process.umask(0o022);
  const config = await loadConfig(options.config);
  return { config, folder: await openDataFolder(options.data) };
}
export type Place = Awaited<ReturnType<typeof openPlace>>;

export async function withStore<T>(
  options: PlaceOptions,
  work: (store: Store, place: Place) => Promise<T>,
): Promise<T> {
  const place = await openPlace(options);
  const store = await openStore(place.folder.database);
  return work(store, place).finally(store.close);
}
