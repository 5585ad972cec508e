import { EventEmitter } from "node:events";

export type Topic = "queue" | "votes" | "closed" | `battle:${string}`;

/** News carries no data. It says only where to look, because the store is the only truth. */
export interface Bus {
  publish(topic: Topic): void;
  /** Returns the way to unsubscribe. */
  subscribe(topic: Topic, listener: () => void): () => void;
  /** For when news may have been missed. */
  wakeAll(): void;
}

export function createLocalBus(): Bus {
  const emitter = new EventEmitter().setMaxListeners(0);
  return {
    publish: (topic) => void emitter.emit(topic),
    wakeAll() {
      for (const topic of emitter.eventNames()) emitter.emit(topic);
    },
    subscribe(topic, listener) {
      emitter.on(topic, listener);
      return () => void emitter.off(topic, listener);
    },
  };
}

/**
 * Yields at once, then after any news on the topic, and at least every `intervalMs`.
 * News that arrives while the caller is busy is kept, so looking at the store after each yield misses nothing.
 */
export async function* watch(
  bus: Bus,
  topic: Topic | null,
  options: { signal: AbortSignal; intervalMs: number },
): AsyncGenerator<void> {
  let isDue = true;
  let resume = () => {};
  const wake = () => {
    isDue = true;
    resume();
  };

  const unsubscribe = topic && bus.subscribe(topic, wake);
  const timer = setInterval(wake, options.intervalMs);
  options.signal.addEventListener("abort", wake);
  try {
    while (!options.signal.aborted) {
      if (isDue) {
        isDue = false;
        yield;
      } else {
        await new Promise<void>((resolve) => {
          resume = resolve;
        });
      }
    }
  } finally {
    unsubscribe?.();
    clearInterval(timer);
    options.signal.removeEventListener("abort", wake);
  }
}

/** On SQLite, another process makes no news on this one's bus. This has every listener look twice a second instead. */
export function pollForNews(bus: Bus): () => void {
  const timer = setInterval(bus.wakeAll, 500);
  return () => clearInterval(timer);
}
