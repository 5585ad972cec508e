import { createHash } from "node:crypto";
import { setImmediate as pause } from "node:timers/promises";
import { poolFor } from "../battles/eligibility.ts";
import type { Pool } from "../battles/ready-pool.ts";
import type { ArenaServices } from "../battles/services.ts";
import { contextFor, draftTask, toTaskRow } from "../battles/tasks.ts";
import { timeLimit } from "../contestants/time-limits.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewTaskSet, SourcedTask } from "../protocol/task-set.ts";
import type { OpenRepository } from "../repos/repositories.ts";

/** The same for a task that is written the same, whatever its repository's branch has moved on to. */
export function taskDigest({ id, prompt, repo, commit, setup, check }: SourcedTask): string {
  return createHash("sha256")
    .update(JSON.stringify([id, prompt, repo, commit, setup, check].map((part) => part || null)))
    .digest("hex");
}

const placeOf = (task: SourcedTask, index: number) => task.from ?? `Task ${index + 1}`;

/** A set's tasks with its setup and check filled in. A chat task has no use for either. */
export function completeTasks({ arena, tasks, setup, check }: NewTaskSet): SourcedTask[] {
  const places = new Map<string, string>();
  return tasks.map((task, index) => {
    const from = placeOf(task, index);
    const refuse = (cause: string) => new ArenaError(400, "invalid_task", `${from}: ${cause}`);
    if (task.id && places.has(task.id))
      throw refuse(`"id": "${task.id}" is already taken by ${places.get(task.id)}.`);
    if (task.commit && !task.repo) throw refuse('"commit" needs a "repo".');
    const twin = places.get(taskDigest(task));
    if (twin) throw refuse(`It is the same task as ${twin}. To run a task twice, use repeats.`);
    places.set(taskDigest(task), from);
    if (task.id) places.set(task.id, from);
    return arena === "chat"
      ? { ...task, from, setup: null, check: null }
      : { ...task, from, setup: task.setup || setup, check: task.check || check };
  });
}

/**
 * Fetches and pins each task's repository, so that a fault is refused before anything runs. A context is left for
 * the task's first run to build, unless its link points to an item, which only the forge could give again.
 */
export async function pinTasks(
  services: ArenaServices,
  pool: Pool,
  tasks: SourcedTask[],
  onProgress?: (done: number) => void,
) {
  const { arena } = pool;
  const { seconds } = await timeLimit(services, arena);
  const plainlyPinned = new Map<string, OpenRepository>();

  async function pin(task: SourcedTask) {
    const { prompt, repo, commit, setup, check, category } = task;
    const draft = await draftTask({
      arena,
      prompt,
      setup,
      check,
      category: category ?? undefined,
      attachments: [],
    });
    const { contestants } = poolFor(pool, draft.needs);
    const key = JSON.stringify([repo, commit]);
    const opened = async (repository: OpenRepository) => {
      if (repository.linked.title !== null)
        return { repository, context: await contextFor(services, draft, repository, contestants) };
      plainlyPinned.set(key, repository);
      return { repository, context: null };
    };
    // As a preview, so that the forge is asked about each repository once and not for every task.
    const access = { isMember: true, isPreview: true, commit: commit || undefined };
    const known = plainlyPinned.get(key);
    const { repository, context } =
      repo && !known
        ? await services.repositories.open(repo, access, opened)
        : { repository: known ?? null, context: null };
    const facts = { repository, context, digest: taskDigest(task), isTrusted: true, roundSeconds: seconds };
    return { ...toTaskRow(draft, facts), key: task.id ?? null };
  }

  const rows = [];
  for (const task of tasks) {
    const row = await pin(task).catch((error: unknown) => {
      if (!(error instanceof ArenaError)) throw error;
      const field = /^(Commit|Branch) /.test(error.message) && task.commit ? "commit" : "repo";
      const cause = error.code === "no_contestants" ? error.message : `"${field}": ${error.message}`;
      throw new ArenaError(error.status, error.code, `${task.from}: ${cause}`, { retryAt: error.retryAt });
    });
    rows.push(row);
    onProgress?.(rows.length);
    await pause();
  }
  return rows;
}
