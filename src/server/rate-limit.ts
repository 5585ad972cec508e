import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { ArenaError } from "../protocol/arena-error.ts";
import { utcMinute } from "../protocol/time.ts";

/** Allows each key so many tries in so many seconds, or any number if `tries` is not set. A refusal says when to come back. */
export function createRateLimit({
  tries,
  seconds,
  refusal,
}: {
  tries: number | undefined;
  seconds: number;
  refusal: string;
}) {
  const limiter = tries === undefined ? null : new RateLimiterMemory({ points: tries, duration: seconds });
  return {
    async take(key: string): Promise<void> {
      await limiter?.consume(key).catch((result: unknown) => {
        if (!(result instanceof RateLimiterRes)) throw result;
        const retryAt = Date.now() + result.msBeforeNext;
        const when =
          result.msBeforeNext > 600_000
            ? `after ${utcMinute(retryAt)}`
            : `in ${Math.ceil(result.msBeforeNext / 1000)} seconds`;
        throw new ArenaError(429, "too_many_tries", `${refusal} Try again ${when}.`, { retryAt });
      });
    },
    reset: (key: string) => limiter?.delete(key),
  };
}
