import { raiseFlag } from "../moderation/flags.ts";
import { COUNTS } from "../moderation/rulings.ts";
import { standsFailed } from "../protocol/battle-rules.ts";
import { SIDES } from "../protocol/vocabulary.ts";
import type { Write } from "../store/store.ts";
import type { Ruling } from "../store/values.ts";
import { disclosureBy } from "./disclosure.ts";
import type { LoadedBattle } from "./load.ts";

/** Rule 5: why a battle was no fair comparison, or null if it was one. */
function failureIn(battle: LoadedBattle, vote: { overFailure: number }): Ruling | null {
  const failure = (reason: string): Ruling => ({ cause: "failure", reason });
  for (const side of SIDES) {
    const { attempt, rounds } = battle.sides[side];
    const name = `Side ${side.toUpperCase()}`;
    if (standsFailed({ rounds })) {
      return failure(`${name} failed through no fault of its contestant, and that is never a loss.`);
    }
    if (attempt.lostWork)
      return failure(`${name}'s workspace had to be rebuilt, and some of its work was lost.`);
    if (rounds[0]?.status === "stopped" && !rounds.some(({ shown }) => shown)) {
      return { cause: "stopped", reason: `${name} was stopped before it had shown anything.` };
    }
  }
  return vote.overFailure
    ? failure("The vote was cast while a side stood failed through no fault of its contestant.")
    : null;
}

/** Rules 5 and 9: the arena's own ruling. What it finds about identities also goes to the review queue. */
export async function arenaRuling(
  write: Write,
  battle: LoadedBattle,
  vote: { overFailure: number },
): Promise<Ruling> {
  // A task set pairs only attempts that are fit to be judged.
  if (battle.setId) return COUNTS;
  if (battle.drawProbability === null)
    return { cause: "chosen_pair", reason: "The pair was chosen, not drawn by the arena." };

  // Also after a failure, whose ruling an admin may overturn.
  let ruling = failureIn(battle, vote) ?? COUNTS;
  for (const side of battle.practice ? [] : SIDES) {
    const disclosure = await disclosureBy(write.db, battle.sides[side].attempt, {
      battleId: battle.id,
      side,
    });
    if (!disclosure) continue;
    const isStated = disclosure.kind === "statement";
    const reason = `Side ${side.toUpperCase()} ${isStated ? "said who it is" : "mentioned its own name or maker"}: “${disclosure.quote}”`;
    await raiseFlag(write, {
      kind: isStated ? "identity" : "mention",
      battleId: battle.id,
      personId: battle.voterId,
      reason,
      about: side,
    });
    if (isStated && ruling === COUNTS) ruling = { cause: "identity", reason };
  }
  return ruling;
}
