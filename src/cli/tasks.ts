import { readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, parse, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { BattleServices } from "../battles/services.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import { count, dollars } from "../protocol/format.ts";
import { parseInput } from "../protocol/parse-input.ts";
import { NewTaskSet, type SetProgress, type SourcedTask, TaskSource } from "../protocol/task-set.ts";
import { type Arena, PRACTICE_REPOSITORY } from "../protocol/vocabulary.ts";
import { isLink } from "../repos/link.ts";
import { listPool } from "../task-sets/estimate.ts";
import { HOST, loadSet } from "../task-sets/load.ts";
import { planSet } from "../task-sets/manage.ts";
import { summarizeSet, viewProgress } from "../task-sets/progress.ts";
import { tasksFrom } from "../task-sets/sources.ts";
import { readTaskFile, refuseOversized } from "../task-sets/task-file.ts";
import { nextSignal } from "./lifetime.ts";
import type { PlaceOptions } from "./place.ts";
import { printable } from "./printable.ts";
import { usualArena, withServices } from "./with-services.ts";

const LOOK_INTERVAL_MS = 300;

interface Options extends PlaceOptions {
  arena?: Arena;
  name?: string;
  contestant?: string[];
  repeats?: number;
  budget?: number;
  setup?: string;
  check?: string;
  issues?: string;
  merged?: boolean;
  count?: number;
  open?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

/** A path in a task file is relative to the file. */
async function readTasks(file: string): Promise<SourcedTask[]> {
  refuseOversized(file, (await stat(file)).size);
  return readTaskFile(file, await readFile(file, "utf8")).map(({ repo, ...task }) => {
    const isPath = repo && !isLink(repo) && repo !== PRACTICE_REPOSITORY;
    return { ...task, repo: isPath ? resolve(dirname(file), repo.replace(/^~(?=\/|$)/, homedir())) : repo };
  });
}

async function estimate(services: BattleServices, arena: Arena, newRuns: Map<string, number>) {
  const pool = await listPool(services, arena);
  const columns = pool.contestants.filter(({ id }) => newRuns.get(id));
  return {
    practice: pool.practice,
    runs: [...newRuns.values()].reduce((sum, runs) => sum + runs, 0),
    dollars: columns.reduce(
      (sum, { id, dollarsPerRun }) => sum + (newRuns.get(id) ?? 0) * (dollarsPerRun ?? 0),
      0,
    ),
    unpriced: columns.filter(({ dollarsPerRun }) => dollarsPerRun === null).map(({ label }) => label),
  };
}

async function waitForEnd(
  { store: { db } }: BattleServices,
  setId: string,
  isStopped: () => boolean,
): Promise<void> {
  for (let shown = ""; !isStopped(); await sleep(LOOK_INTERVAL_MS)) {
    const { state, runs } = await summarizeSet(db, HOST, await loadSet(db, HOST, setId));
    const ended = runs.finished + runs.failed + runs.broken;
    const line = `${ended} of ${count(ended + runs.queued + runs.running, "run")} have ended.`;
    if (line !== shown) console.error(line);
    shown = line;
    if (state !== "running" && runs.running === 0) return;
  }
}

function describe({ name, id, state, runs, pairs, spent, tasks }: SetProgress, url: string): string {
  const states = {
    finished: "has run",
    paused: "is paused",
    running: "is not finished. Run this again to carry on",
    out_of_budget: "has spent its budget, or the arena's for the day. Run this again with more",
  };
  const broken = tasks.filter(({ setupLog }) => setupLog !== null);
  return [
    `"${name}" ${states[state]}. ${count(runs.finished, "run")} finished, for ${dollars(spent)}.`,
    ...(runs.failed > 0
      ? [
          `${count(runs.failed, "run")} failed through no fault of a contestant. Run this again to retry them.`,
        ]
      : []),
    ...broken.map(
      (task) =>
        `Task ${task.id} is broken: its setup failed, which counts against nobody.\n${task.setupLog
          ?.trim()
          .split("\n")
          .slice(-5)
          .map((line) => `  ${line}`)
          .join("\n")}`,
    ),
    `${count(pairs, "pair")} to judge. With the arena serving, open ${url}/task-sets/${id}`,
  ].join("\n");
}

export async function runTasks(file: string, options: Options): Promise<void> {
  const listing =
    options.issues === undefined ? { kind: "merged" } : { kind: "issues", label: options.issues };
  const forge =
    options.merged || options.issues !== undefined
      ? parseInput(TaskSource, { ...listing, repo: file, count: options.count })
      : null;
  if (!forge && /^https?:/.test(file))
    throw new ArenaError(400, "invalid_input", "With a repository's link, pass --issues LABEL or --merged.");
  const fromFile = forge ? [] : await readTasks(file);
  const source = forge ? JSON.stringify({ ...listing, repo: file }) : await realpath(file);

  // Whoever runs this can read any path already.
  await withServices(
    options,
    () => ({ localRepositories: [parse(resolve()).root] }),
    async ({ services }) => {
      const { name, contestant: contestants, repeats, budget, setup, check } = options;
      const input = parseInput(NewTaskSet, {
        ...{ contestants, repeats, budget, setup, check },
        name: name ?? parse(file).name,
        arena: options.arena ?? (await usualArena(services)),
        tasks: forge ? await tasksFrom(services.repositories, forge) : fromFile,
        audience: options.open ? "voters" : undefined,
      });
      const onProgress = (done: number, of: number) =>
        done % 25 === 0 && console.error(`Fetched ${done} of ${count(of, "task")}.`);
      const plan = await planSet(services, input, { source, onProgress });
      const cost = await estimate(services, input.arena, plan.newRuns);
      const unpriced =
        cost.unpriced.length > 0 ? `, not counting those with no price: ${cost.unpriced.join(", ")}` : "";
      const price = cost.practice
        ? "by scripted practice contestants"
        : `for about ${dollars(cost.dollars)}${unpriced}`;
      const summary = printable(
        `${count(plan.tasks, "task")} in the ${input.arena} arena: ${count(cost.runs, "new run")} ${price}.`,
      );
      if (options.dryRun)
        return console.log(options.json ? JSON.stringify({ tasks: plan.tasks, ...cost }, null, 2) : summary);

      console.error(summary);
      let isStopped = false;
      void nextSignal().then(() => {
        isStopped = true;
      });
      const setId = await plan.start();
      await waitForEnd(services, setId, () => isStopped);
      const progress = await viewProgress(services.store.db, HOST, setId);
      console.log(
        options.json
          ? JSON.stringify(progress, null, 2)
          : printable(
              describe(progress, services.config.publicUrl?.replace(/\/$/, "") ?? "http://127.0.0.1:7860"),
            ),
      );
      if (progress.state !== "finished" || progress.runs.failed > 0) process.exitCode = 1;
    },
  );
}
