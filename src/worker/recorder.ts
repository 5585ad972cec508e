import type { Logger } from "pino";
import type { Run } from "../battles/claim-round.ts";
import { appendEvents } from "../battles/events.ts";
import type { BattleEvent } from "../protocol/battle.ts";
import type { OutputEvent } from "../protocol/output.ts";
import type { Store, Write } from "../store/store.ts";

/** Short enough to look live. Long enough that framing stays smaller than the text, and chunk sizes say nothing. */
const BATCH_MS = 40;
const RETRY_MS = 1000;

type Batch = Map<Run, OutputEvent[]>;

function add(batch: Batch, run: Run, event: OutputEvent): void {
  const events = batch.get(run) ?? [];
  const last = events.at(-1);
  if (run.arena === "chat" && last && last.type === event.type && "text" in last && "text" in event) {
    events[events.length - 1] = { ...last, text: last.text + event.text };
  } else {
    events.push(event);
  }
  batch.set(run, events);
}

async function writeBatch(write: Write, batch: Batch, isShared: boolean): Promise<void> {
  // Locked first, so that no round can be given to another worker between the look and the write. In order, against deadlocks.
  const battleIds = [...batch.keys()].map(({ seat }) => seat?.battleId ?? "");
  if (isShared)
    await write.db
      .selectFrom("battles")
      .select("id")
      .where("id", "in", battleIds)
      .orderBy("id")
      .forNoKeyUpdate()
      .execute();
  const ids = [...batch.keys()].map(({ roundId }) => roundId);
  const running = await write.db
    .selectFrom("rounds")
    .select(["id", "run"])
    .where("id", "in", ids)
    .where("status", "=", "running")
    .execute();
  const currentRuns = new Map(running.map(({ id, run }) => [id, run]));

  const byBattle = new Map<string, BattleEvent[]>();
  for (const [{ roundId, run, number, seat }, events] of batch) {
    if (!seat || currentRuns.get(roundId) !== run) continue;
    const placed = events.map(
      (event): BattleEvent => ({ type: "output", side: seat.side, round: number, event }),
    );
    byBattle.set(seat.battleId, [...(byBattle.get(seat.battleId) ?? []), ...placed]);
  }
  for (const [battleId, events] of byBattle) await appendEvents(write, battleId, events);
}

/** Writes the output of all running rounds in shared commits, since each commit waits for the disk. */
export function createRecorder(store: Store, log: Logger) {
  let pending: Batch = new Map();
  let timer: NodeJS.Timeout | undefined;
  let latest: Promise<unknown> = Promise.resolve();

  async function commit(): Promise<void> {
    const batch = pending;
    if (batch.size === 0) return;
    pending = new Map();
    try {
      await store.write((write) => writeBatch(write, batch, store.kind === "postgres"));
    } catch (error) {
      for (const [run, events] of pending) for (const event of events) add(batch, run, event);
      pending = batch;
      throw error;
    }
  }

  /** Resolves once all that was recorded before the call is committed. On failure it is kept for the next try. */
  function flush(): Promise<void> {
    const done = latest.then(commit);
    latest = done.catch(() => schedule(RETRY_MS));
    return done;
  }

  function schedule(delayMs: number): void {
    if (timer) return;
    timer = setTimeout(() => {
      timer = undefined;
      flush().catch((error: unknown) => log.error({ err: error }, "Cannot store output"));
    }, delayMs).unref();
  }

  return {
    flush,
    record(run: Run, event: OutputEvent): void {
      if (!run.seat) return;
      add(pending, run, event);
      schedule(BATCH_MS);
    },
  };
}
export type Recorder = ReturnType<typeof createRecorder>;
