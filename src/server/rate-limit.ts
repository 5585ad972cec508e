import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { ArenaError } from "../protocol/arena-error.ts";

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
        const message = `${refusal} Try again in ${Math.ceil(result.msBeforeNext / 1000)} seconds.`;
        throw new ArenaError(429, "too_many_tries", message, { retryAt: Date.now() + result.msBeforeNext });
      });
    },
    reset: (key: string) => limiter?.delete(key),
  };
}
