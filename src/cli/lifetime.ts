// How a long-running command keeps its size, logs and ends.

import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { type Logger, pino } from "pino";

/** An error's other fields may hold a query's values or a request's body, and so a prompt or a key. */
function describeError(error: unknown) {
  if (!(error instanceof Error)) return { message: "Something other than an error was thrown" };
  return {
    type: error.name,
    code: "code" in error ? error.code : undefined,
    message: error.message,
    stack: error.stack,
  };
}

/** JSON Lines on standard error. */
export function createLog(level = "info"): Logger {
  // A log that cannot be written, as on a full disk, must not end the arena.
  process.stderr.on("error", () => {});
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
    },
    process.stderr,
  );
}

/** On a machine with much memory, V8 lets a heap grow to four times what is in use before it collects. */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=35");
}

export function nextSignal(): Promise<NodeJS.Signals> {
  return new Promise((resolve) => {
    process.once("SIGINT", resolve).once("SIGTERM", resolve);
  });
}

/** SIGTERM lets the rounds under way end, for so many seconds or until another signal. Ctrl+C does not wait. */
export async function drainOn(
  signal: NodeJS.Signals,
  options: { drain(): Promise<void>; seconds: number; log: Logger },
): Promise<void> {
  if (signal !== "SIGTERM") return;
  options.log.info({ seconds: options.seconds }, "Draining");
  await Promise.race([options.drain(), nextSignal(), sleep(options.seconds * 1000, null, { ref: false })]);
}
