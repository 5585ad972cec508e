import { claimRound, type Run } from "../battles/claim-round.ts";
import { recoverRounds } from "../battles/end-round.ts";
import { closeIdleBattles } from "../battles/idle.ts";
import { selectQueued } from "../battles/queue-rounds.ts";
import type { BattleServices } from "../battles/services.ts";
import { REVIEW_INTERVAL_MS, runScheduledReview } from "../moderation/scheduled-review.ts";
import type { Arena } from "../protocol/vocabulary.ts";
import { type Topic, watch } from "../store/bus.ts";
import { createRecorder } from "./recorder.ts";
import { runRound } from "./run-round.ts";
import { createStartingStates } from "./starting-state.ts";
import { removeFinishedWorkspaces } from "./workspaces.ts";

const CHAT_CAPACITY = 1000;
/** Retries come due without any news. */
const QUEUE_INTERVAL_MS = 250;
const TIDY_INTERVAL_MS = 60_000;

/** The first rounds in line that fit the free places. A batch starts whole or not at all, and nothing passes it. */
function thoseThatFit<Round extends { batch: string }>(line: Round[], free: number): Round[] {
  const firstLeft = line[free];
  return line.slice(0, free).filter(({ batch }) => batch !== firstLeft?.batch);
}

/** Takes rounds from the queue and runs them, until it is closed. */
export async function startWorker(battleServices: BattleServices): Promise<{ close(): Promise<void> }> {
  const { store, config, log } = battleServices;
  const services = {
    ...battleServices,
    recorder: createRecorder(store, log),
    starts: createStartingStates(battleServices),
  };
  const capacity: Record<Arena, number> = { chat: CHAT_CAPACITY, agent: config.sandbox.capacity };
  const running = new Map<Run, { stop: AbortController; done: Promise<void> }>();
  const shutdown = new AbortController();

  function start(run: Run): void {
    const stop = new AbortController();
    const done = runRound(services, run, { stop: stop.signal, shutdown: shutdown.signal }).finally(() => {
      running.delete(run);
      store.bus.publish("queue");
    });
    running.set(run, { stop, done });
  }

  async function startDueRounds(): Promise<void> {
    const line = await selectQueued(store.db).execute();
    const due = Object.entries(capacity).flatMap(([arena, places]) => {
      const busy = [...running.keys()].filter((run) => run.arena === arena).length;
      return thoseThatFit(
        line.filter((round) => round.arena === arena),
        places - busy,
      );
    });
    if (due.length === 0) return;

    const runs = await store.write(async (write) => {
      const claimed = [];
      for (const round of due) claimed.push(await claimRound(write, round));
      return claimed;
    });
    for (const run of runs) if (run) start(run);
  }

  async function stopRequestedRounds(): Promise<void> {
    if (running.size === 0) return;
    const requested = await store.db
      .selectFrom("rounds")
      .select("id")
      .where("status", "=", "running")
      .where("stopRequested", "=", 1)
      .execute();
    for (const [run, { stop }] of running) {
      if (requested.some(({ id }) => id === run.roundId)) stop.abort();
    }
  }

  async function repeat(
    topic: Topic | null,
    intervalMs: number,
    chores: (() => Promise<void>)[],
  ): Promise<void> {
    for await (const _ of watch(store.bus, topic, { signal: shutdown.signal, intervalMs })) {
      for (const chore of chores) {
        await chore().catch((error: unknown) => log.error({ err: error }, "The worker failed at a chore"));
      }
    }
  }

  await recoverRounds(store);
  const loops = [
    repeat("queue", QUEUE_INTERVAL_MS, [stopRequestedRounds, startDueRounds]),
    repeat(null, REVIEW_INTERVAL_MS, [() => runScheduledReview(store, services.leaderboard.riggers)]),
    repeat("closed", TIDY_INTERVAL_MS, [
      () => closeIdleBattles(store),
      () => removeFinishedWorkspaces(services),
    ]),
  ];

  return {
    async close() {
      shutdown.abort();
      await Promise.all(loops);
      for (const { stop } of running.values()) stop.abort();
      await Promise.all([...running.values()].map(({ done }) => done));
      await services.recorder.flush();
    },
  };
}
