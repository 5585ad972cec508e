import type { BattleServices } from "../battles/services.ts";
import { currentVoteRevision } from "../store/vote-revision.ts";

export async function isReady({ store }: BattleServices, state: { isDraining: boolean }): Promise<boolean> {
  return (
    !state.isDraining &&
    currentVoteRevision(store.db).then(
      () => true,
      () => false,
    )
  );
}
