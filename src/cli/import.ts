import { importVotes } from "../datasets/import-votes.ts";
import { count } from "../protocol/format.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { type PlaceOptions, withStore } from "./place.ts";

const PROGRESS_INTERVAL_MS = 1000;
export async function importFile(path: string, options: PlaceOptions & { arena: Arena }): Promise<void> {
  const { arena } = options;
  let shownAt = 0;
  const onProgress = (stored: number, total: number) => {
    if (stored < total && Date.now() - shownAt < PROGRESS_INTERVAL_MS) return;
    shownAt = Date.now();
    console.error(
      `Stored ${stored.toLocaleString("en")} of ${count(total, "vote")} (${Math.floor((100 * stored) / total)}%)`,
    );
  };

  const { added, known } = await withStore(options, (store) =>
    importVotes(store, { path, arena, onProgress }),
  );
  const skipped = known > 0 ? ` Skipped ${count(known, "vote")} from an earlier import.` : "";
  console.log(`Imported ${count(added, "vote")} into the ${arena} arena.${skipped}`);
}
