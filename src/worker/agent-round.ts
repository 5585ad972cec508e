import { join } from "node:path";
import { type AgentSpec, loadAgent } from "../agents/agent.ts";
import { runAgent } from "../agents/run-agent.ts";
import type { Job } from "../battles/claim-round.ts";
import type { RoundResult } from "../battles/end-round.ts";
import type { ArenaServices } from "../battles/services.ts";
import type { RoundRequest } from "../contestants/round.ts";
import { isBlameless } from "../protocol/failures.ts";
import { copyBox, removeTree } from "../sandbox/box.ts";
import { watchingDisk } from "../sandbox/watchdog.ts";
import { type Base, changesOf, takeSnapshot } from "../sandbox/workspace.ts";
import type { Purse } from "../spending/budget.ts";
import { runCheck, type StartingStates } from "./starting-state.ts";
import { openWorkspace, writeReceipt } from "./workspaces.ts";

type Result = Omit<RoundResult, "output" | "cost">;

/** One round of an agent: its workspace, the agent itself, its patch, and the check. */
async function runInWorkspace(
  services: ArenaServices & { starts: StartingStates },
  job: Job & { spec: AgentSpec; base: Base; purse: Purse },
  request: RoundRequest,
): Promise<Result> {
  const { starts, store, sandbox } = services;
  const { spec, task } = job;
  const { signal, emit } = request;

  if (task.setup !== null && job.number === 1) emit({ type: "status", text: "Running the setup command." });
  const start = await starts.get(job, job.base, signal);
  if (!start) {
    return { status: "failed", trouble: { failure: "setup_failed", detail: "" }, tokens: null, seconds: 0 };
  }

  const agent = await loadAgent(services.folder, spec);
  const agentVersion = (spec.kind === "manifest" && spec.version) || agent.program.version;
  await store.db.updateTable("attempts").set({ agentVersion }).where("id", "=", job.attemptId).execute();
  const workspace = await openWorkspace(services, job, start);
  const { box, resumable } = workspace;
  if (job.number > 1 && !workspace.receipt) {
    emit({ type: "status", text: "The workspace was rebuilt from the last patch." });
  }

  const { session, hasText, wasIdle, ...ending } = await runAgent(services, {
    ...request,
    purse: job.purse,
    spec,
    agent,
    box,
    resumable,
  });
  const snapshot = await takeSnapshot(sandbox, box, start);
  const result: Result = { ...ending, patch: snapshot.patch, changes: changesOf(snapshot) };
  const isUnchanged = snapshot.patch.equals(workspace.patch);

  if (isBlameless(ending.trouble?.failure ?? null)) {
    // This round will be run again, from where the one before left off.
    if (wasIdle && isUnchanged && workspace.receipt) await writeReceipt(box, workspace.receipt);
    return result;
  }
  await writeReceipt(box, {
    round: job.number,
    run: job.run,
    session: session ?? resumable?.session ?? null,
  });
  if (ending.status === "done" && !hasText && isUnchanged) {
    return { ...result, status: "failed", trouble: { failure: "nothing_produced", detail: "" } };
  }

  if (task.check !== null && !signal.aborted && ending.trouble?.failure !== "disk_limit") {
    // With the setup's HOME and not the agent's, whose settings could bend the check and would name the agent.
    const makeBox = (path: string) => copyBox({ workspace: box.workspace, home: start.prepared?.home }, path);
    emit({ type: "status", text: "Running the check." });
    try {
      await starts.checkBeforeChange(job, start, signal);
      emit({ type: "check", ...(await runCheck(services, job, { makeBox, signal })) });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
  return result;
}

/** On a full disk an agent's writes fail, and so may its check, so whatever came of the round is nobody's loss. */
export async function runAgentRound(
  ...[services, job, request]: Parameters<typeof runInWorkspace>
): Promise<Result> {
  const { workspaces } = services.folder;
  const { outcome, wasFull } = await watchingDisk(workspaces, () => runInWorkspace(services, job, request));
  const result = outcome.status === "fulfilled" ? outcome.value : null;
  if (wasFull) {
    // It can be rebuilt from the last patch, and the store may need its room to record this.
    await removeTree(join(workspaces, job.task.id, job.attemptId));
    if (result?.trouble?.failure !== "disk_limit") {
      return {
        status: "failed",
        trouble: { failure: "disk_full", detail: "" },
        tokens: result?.tokens ?? null,
        seconds: result?.seconds ?? 0,
      };
    }
  }
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}
