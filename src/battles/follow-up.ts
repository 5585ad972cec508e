import { ArenaError } from "../protocol/arena-error.ts";
import type { FollowUp } from "../protocol/battle.ts";
import { followUpObstacle, standsFailed } from "../protocol/battle-rules.ts";
import { hasEnded, SIDES, type Side } from "../protocol/vocabulary.ts";
import type { Store } from "../store/store.ts";
import { type Action, actOnBattle, requireOpen } from "./load.ts";
import { queueRounds, requeueRound } from "./queue-rounds.ts";

const MAX_ROUNDS = 50;

/** Rule 3: a follow-up goes to one side or to both. If either cannot take it, neither gets it. */
export function sendFollowUp(store: Store, action: Action, { to, prompt }: FollowUp): Promise<void> {
  return actOnBattle(store, action, async (write, battle) => {
    requireOpen(battle);
    const targets = (to === "both" ? SIDES : [to]).map((side) => {
      const { attempt, rounds } = battle.sides[side];
      const tooMany =
        rounds.length >= MAX_ROUNDS ? { code: "side_closed", why: `has had its ${MAX_ROUNDS} rounds` } : null;
      const obstacle = followUpObstacle({ rounds }) ?? tooMany;
      if (obstacle) throw new ArenaError(409, obstacle.code, `Side ${side.toUpperCase()} ${obstacle.why}.`);
      return { attemptId: attempt.id, number: rounds.length + 1, seat: { battleId: battle.id, side } };
    });
    await queueRounds(write, prompt, targets);
  });
}

/** Rule 5: the voter can send a round again that failed through no fault of its contestant. */
export function resendRound(store: Store, action: Action, side: Side): Promise<void> {
  return actOnBattle(store, action, async (write, battle) => {
    requireOpen(battle);
    const round = battle.sides[side].rounds.at(-1);
    if (!round || !hasEnded(round) || !standsFailed(battle.sides[side])) {
      throw new ArenaError(
        409,
        "nothing_to_resend",
        "Only a round that the provider or the arena failed can be sent again.",
      );
    }
    await requeueRound(write, { id: round.id, seat: { battleId: battle.id, side } }, { retries: 0 });
  });
}
