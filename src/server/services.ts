import type { Logger } from "pino";
import type { Auth } from "../accounts/auth.ts";
import type { BattleServices } from "../battles/services.ts";
import type { Session } from "../protocol/account.ts";

export interface ServerServices extends BattleServices {
  log: Logger;
  auth: Auth;
  signUp: Session["signUp"];
  /** Where people reach the arena, with no trailing slash. */
  url: string;
  /** False while the arena is only on loopback. */
  isPublic: boolean;
}
