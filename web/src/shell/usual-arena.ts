import type { Session } from "../../../src/protocol/account.ts";
import { ARENAS, type Arena } from "../../../src/protocol/vocabulary.ts";

/** The arena that someone chose. Failing that it is chat, unless only the agent arena has real contestants. */
export function arenaOrUsual(chosen: string | undefined, { chat, agent }: Session["arenas"]): Arena {
  const usual = chat.showsPractice && !agent.showsPractice ? "agent" : "chat";
  return ARENAS.find((arena) => arena === chosen) ?? usual;
}
