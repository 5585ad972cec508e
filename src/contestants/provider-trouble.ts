import type { FailureCode } from "../protocol/failures.ts";

/** A failure, with the wording that only admins get. */
export interface Trouble {
  failure: FailureCode;
  detail: string;
  retryAfterMs?: number | undefined;
}

const STALL_SECONDS = 30;

/** A round that runs out of time after this much silence from its provider is not the contestant's fault. */
export function isStall(silentMs: number, limitSeconds: number): boolean {
  return silentMs >= Math.min(STALL_SECONDS, limitSeconds * 0.9) * 1000;
}

/** Whether a provider's error says that the request was longer than the model's window. */
export function saysTooLong(errorText: string): boolean {
  return /context.{0,20}(length|window|size)|(prompt|input) is too long|too many (input )?tokens|input token count/i.test(
    errorText,
  );
}
