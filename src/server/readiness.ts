import type { ArenaServices } from "../battles/services.ts";
import { currentVoteRevision } from "../store/vote-revision.ts";

export async function isReady({ store }: ArenaServices, state: { isDraining: boolean }): Promise<boolean> {
  return (
    !state.isDraining &&
    currentVoteRevision(store.db).then(
      () => true,
      () => false,
    )
  );
}
