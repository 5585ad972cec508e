import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import { ArenaError } from "../protocol/arena-error.ts";

/** Allows each key so many tries in so many seconds. A refusal says when to come back. */
export function createRateLimit(options: { tries: number; seconds: number; refusal: string }) {
  const limiter = new RateLimiterMemory({ points: options.tries, duration: options.seconds });
  return {
    async take(key: string): Promise<void> {
      await limiter.consume(key).catch((refusal: unknown) => {
        if (!(refusal instanceof RateLimiterRes)) throw refusal;
        throw new ArenaError(
          429,
          "too_many_tries",
          `${options.refusal} Try again in ${Math.ceil(refusal.msBeforeNext / 1000)} seconds.`,
        );
      });
    },
    reset: (key: string) => limiter.delete(key),
  };
}
