// A task's setup runs once, and every attempt starts from a copy of what it left.

import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Job } from "../battles/claim-round.ts";
import { appendEvents } from "../battles/events.ts";
import type { ArenaServices } from "../battles/services.ts";
import type { Baseline } from "../protocol/battle.ts";
import { LeftOut } from "../protocol/output.ts";
import { type Box, boxAt, copyBox } from "../sandbox/box.ts";
import { runShell } from "../sandbox/shell.ts";
import { type Base, checkOut, type Start, takeSnapshot } from "../sandbox/workspace.ts";
import { fromJson, toJson } from "../store/json.ts";

export interface StartingState extends Start {
  /** The box that the setup ran in. Null for a task with no setup. */
  prepared: Box | null;
}

export function boxFrom(start: StartingState, path: string): Promise<Box> {
  return start.prepared ? copyBox(start.prepared, path) : checkOut(start.base, path);
}

/** Runs the task's check in a box that is thrown away, so that nothing the check writes reaches a patch. */
export function runCheck(
  { sandbox, config }: ArenaServices,
  { task }: Job,
  options: { makeBox(path: string): Promise<Box>; signal: AbortSignal },
) {
  return sandbox.withScratch(async (path) => {
    const egress = { allowHosts: config.sandbox.allowHosts, anyPublicHost: false };
    const box = await options.makeBox(path);
    return runShell(sandbox, {
      box,
      script: task.check ?? "",
      egress,
      seconds: commandSeconds(task),
      signal: options.signal,
    });
  });
}

/** A short round limit is meant for the agents, and must not fail an ordinary install or test run. */
function commandSeconds(task: Job["task"]): number {
  return Math.max(task.roundSeconds, 600);
}

export function createStartingStates(services: ArenaServices) {
  const { store, folder, sandbox, config } = services;
  const underWay = {
    setups: new Map<string, Promise<StartingState | null>>(),
    checks: new Map<string, Promise<void>>(),
  };

  /** Both sides wait for the same work. If the side that began it is stopped, one that goes on begins it anew. */
  async function shared<T>(
    work: Map<string, Promise<T>>,
    { task }: Pick<Job, "task">,
    signal: AbortSignal,
    begin: () => Promise<T>,
  ): Promise<T> {
    const begun = work.get(task.id);
    if (begun) {
      return begun.catch(() => {
        signal.throwIfAborted();
        return shared(work, { task }, signal, begin);
      });
    }
    const own = begin().finally(() => work.delete(task.id));
    work.set(task.id, own);
    return own;
  }

  function loadTask({ task }: Job, db = store.db) {
    return db.selectFrom("tasks").select("baseline").where("id", "=", task.id).executeTakeFirstOrThrow();
  }

  async function saveBaseline(job: Job, change: Partial<Baseline>, setupPatch?: Buffer): Promise<void> {
    await store.write(async (write) => {
      await write.lock(`baseline ${job.task.id}`);
      // Another worker, or a late one, may have run the same. The first good result stands.
      const known = fromJson((await loadTask(job, write.db)).baseline);
      const setup = known?.setup?.passed ? known.setup : (change.setup ?? known?.setup ?? null);
      const baseline: Baseline = { setup, check: known?.check ?? change.check ?? null };
      await write.db
        .updateTable("tasks")
        .set((eb) => ({
          baseline: toJson(baseline),
          setupPatch: eb.fn.coalesce("setupPatch", eb.val(setupPatch ?? null)),
        }))
        .where("id", "=", job.task.id)
        .execute();
      if (job.seat) await appendEvents(write, job.seat.battleId, [{ type: "baseline", baseline }]);
    });
  }

  async function prepare(job: Job, base: Base, signal: AbortSignal): Promise<StartingState | null> {
    const { task } = job;

    if (task.setup === null) return { base, setup: null, prepared: null };

    const path = join(folder.workspaces, task.id, "start");
    const receipt = join(path, "left-out.json");
    // A setup need not leave the same on every machine, so each worker keeps the patch of its own.
    const patchFile = join(path, "setup.patch");
    const earlier = await readFile(receipt, "utf8").catch(() => null);
    if (earlier !== null) {
      const setup = { patch: await readFile(patchFile), leftOut: LeftOut.array().parse(JSON.parse(earlier)) };
      return { base, setup, prepared: boxAt(path) };
    }
    // One failure marks a set's task as broken, for all its attempts.
    if (task.setId && fromJson((await loadTask(job)).baseline)?.setup?.passed === false) return null;

    const box = await checkOut(base, path);
    const egress = { allowHosts: config.sandbox.allowHosts, anyPublicHost: task.trusted === 1 };
    const result = await runShell(sandbox, {
      box,
      script: task.setup,
      egress,
      seconds: commandSeconds(task),
      signal,
    });
    const setup = result.passed ? await takeSnapshot(sandbox, box, { base, setup: null }) : null;
    await saveBaseline(job, { setup: result }, setup?.patch);
    if (!setup) return null;
    await writeFile(patchFile, setup.patch);
    await writeFile(receipt, JSON.stringify(setup.leftOut));
    return { base, setup, prepared: box };
  }

  async function checkBeforeChange(job: Job, start: StartingState, signal: AbortSignal): Promise<void> {
    if (job.task.check === null || fromJson((await loadTask(job)).baseline)?.check) return;
    await saveBaseline(job, {
      check: await runCheck(services, job, { makeBox: (path) => boxFrom(start, path), signal }),
    });
  }

  return {
    /** Null if the setup command failed. */
    get: (job: Job, base: Base, signal: AbortSignal) =>
      shared(underWay.setups, job, signal, () => prepare(job, base, signal)),

    /** Runs the check on the starting state, once, so that the voter can see what a change made of it. */
    checkBeforeChange: (job: Job, start: StartingState, signal: AbortSignal) =>
      shared(underWay.checks, job, signal, () => checkBeforeChange(job, start, signal)),
  };
}
export type StartingStates = ReturnType<typeof createStartingStates>;
