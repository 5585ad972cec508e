import type { IdentityProviders } from "../accounts/identity-providers.ts";
import type { LazyAuth } from "../accounts/lazy-auth.ts";
import type { ArenaServices } from "../battles/services.ts";
import type { Thread } from "../config/threads.ts";
import type { Session } from "../protocol/account.ts";

export interface ServerServices extends ArenaServices {
  secret: string;
  scrubber: Thread<unknown, unknown>;
  identityProviders: IdentityProviders;
  auth: LazyAuth;
  signUp: Session["signUp"];
  /** Where people reach the arena, with no trailing slash. */
  url: string;
  /** False while the arena is only on loopback. */
  isPublic: boolean;
  isDraining: boolean;
  requestsUnderWay: number;
}
