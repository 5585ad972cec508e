import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Turn } from "../agents/agent.ts";
import type { Job } from "../battles/claim-round.ts";
import { patchBy } from "../battles/patches.ts";
import type { ArenaServices } from "../battles/services.ts";
import { tryJson } from "../protocol/text.ts";
import { UNFINISHED } from "../protocol/vocabulary.ts";
import { type Box, boxAt, removeTree } from "../sandbox/box.ts";
import { applyPatch } from "../sandbox/workspace.ts";
import { fromJson } from "../store/json.ts";
import { boxFrom, type StartingState } from "./starting-state.ts";

/** Lies beside a workspace, out of the agent's reach, whenever that is as a finished round left it. */
const Receipt = z.object({ round: z.number(), run: z.number(), session: z.string().nullable() });
type Receipt = z.infer<typeof Receipt>;

export interface Workspace {
  box: Box;
  resumable: Turn["resumable"];
  /** The attempt's patch before this round. */
  patch: Buffer;
  /** What it said when it was opened, to be put back if the round leaves the workspace alone. */
  receipt: Receipt | null;
}

const receiptPath = (box: Box) => join(box.path, "receipt.json");

export async function writeReceipt(box: Box, receipt: Receipt): Promise<void> {
  await writeFile(receiptPath(box), JSON.stringify(receipt));
}

/** The attempt's workspace as its last round left it. One that is lost, or was cut off in mid-round, is rebuilt. */
export async function openWorkspace(
  { folder, store, sandbox }: ArenaServices,
  job: Job,
  start: StartingState,
): Promise<Workspace> {
  const kept = boxAt(join(folder.workspaces, job.task.id, job.attemptId));
  const earlier = await patchBy(store.db, job.attemptId, job.number - 1);
  const patch = earlier?.patch ?? Buffer.alloc(0);
  const receipt = Receipt.safeParse(tryJson(await readFile(receiptPath(kept), "utf8").catch(() => ""))).data;

  if (receipt && receipt.round === earlier?.number && receipt.run === earlier.run) {
    await rm(receiptPath(kept));
    // If a round in between was stopped before it ran, the agent's own conversation lacks its prompt.
    const resumable = receipt.round === job.number - 1 ? { session: receipt.session } : null;
    return { box: kept, resumable, patch, receipt };
  }

  const box = await boxFrom(start, kept.path);
  if (patch.length > 0) await applyPatch(sandbox, box, patch);
  if (fromJson(earlier?.changes ?? null)?.leftOut.length) {
    await store.db.updateTable("attempts").set({ lostWork: 1 }).where("id", "=", job.attemptId).execute();
  }
  return { box, resumable: null, patch, receipt: null };
}

/** Removes the workspaces of every task on which no round can run any more. */
export async function removeFinishedWorkspaces({ folder, store }: ArenaServices): Promise<void> {
  const taskIds = await readdir(folder.workspaces);
  if (taskIds.length === 0) return;

  const openBattles = store.db
    .selectFrom("battles")
    .select("taskId")
    .where("state", "=", "open")
    .where("setId", "is", null)
    .where("taskId", "in", taskIds);
  const unfinished = store.db
    .selectFrom("rounds")
    .innerJoin("attempts", "attempts.id", "rounds.attemptId")
    .select("taskId")
    .where("taskId", "in", taskIds)
    .where("status", "in", UNFINISHED);
  const inUse = new Set((await openBattles.union(unfinished).execute()).map(({ taskId }) => taskId));
  for (const taskId of taskIds) {
    if (!inUse.has(taskId)) await removeTree(join(folder.workspaces, taskId));
  }
}
