import type { BattleState } from "../protocol/vocabulary.ts";
import type { Store, Write } from "../store/store.ts";
import { appendEvents } from "./events.ts";
import { type Action, actOnBattle, type LoadedBattle, requireOpen } from "./load.ts";
import { stopRounds } from "./stop.ts";

export async function closeBattle(write: Write, battle: LoadedBattle, state: Exclude<BattleState, "open">) {
  await stopRounds(write, battle);
  await write.db
    .updateTable("battles")
    .set({ state, activeAt: Date.now() })
    .where("id", "=", battle.id)
    .execute();
  await appendEvents(write, battle.id, [{ type: "closed", state }]);
  write.publish("closed");
}

/** An abandoned battle has no final vote, and its names are never shown. */
export function abandonBattle(store: Store, action: Action): Promise<void> {
  return actOnBattle(store, action, async (write, battle) => {
    if (battle.state === "abandoned") return;
    requireOpen(battle);
    await closeBattle(write, battle, "abandoned");
  });
}
