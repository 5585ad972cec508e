// An admin's own changes to the pool, which need no review.

import { wireApiFor } from "../agents/agent.ts";
import { isInstalled } from "../agents/install.ts";
import { getPreset, PRESETS } from "../agents/presets/index.ts";
import { checkSpec } from "../agents/readiness.ts";
import { problemsOf } from "../battles/draw.ts";
import type { BattleServices } from "../battles/services.ts";
import {
  arenaOf,
  type Contestant,
  enterContestant,
  getContestant,
  listContestants,
  type NewContestant,
  refuseTakenLabel,
  setContestantStatus,
} from "../contestants/pool.ts";
import { probeWireApi } from "../contestants/probe-provider.ts";
import { timeLimit } from "../contestants/time-limits.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Setup } from "../protocol/setup.ts";
import { labelOf } from "../protocol/vocabulary.ts";
import type { ContestantSpec } from "../store/values.ts";

/** Adds contestants as active: all of them or, if one could not work, none. */
export async function addContestants(services: BattleServices, entries: NewContestant[]): Promise<void> {
  for (const { spec } of entries) {
    await checkSpec(services, spec);
    if (spec.kind !== "preset") continue;
    const provider = await services.providers.get(spec.model.provider);
    await probeWireApi(provider, wireApiFor(spec, provider));
  }
  await services.store.write(async (write) => {
    await write.lock("pool");
    for (const entry of entries) {
      await refuseTakenLabel(write.db, { ...entry, arena: arenaOf(entry.spec) });
      await enterContestant(write, entry, { origin: "admin", status: "active" });
    }
  });
}

function isManaged({ origin, status, spec }: Contestant): boolean {
  return origin !== "practice" && spec !== null && (status === "active" || status === "retired");
}

/** A retired contestant keeps its votes, and can come back. */
export function changeStatus(
  { store }: BattleServices,
  id: string,
  status: "active" | "retired",
): Promise<void> {
  return store.write(async (write) => {
    await write.lock("pool");
    const contestant = await getContestant(write.db, id);
    if (contestant.origin === "config") {
      throw new ArenaError(409, "in_config", "This contestant comes from the config file. Change it there.");
    }
    if (!isManaged(contestant)) {
      throw new ArenaError(409, "not_in_pool", "This contestant is not in the pool.");
    }
    if (status === "active") await refuseTakenLabel(write.db, contestant);
    await setContestantStatus(write, id, status);
  });
}

export async function removeProvider({ store, providers }: BattleServices, name: string): Promise<void> {
  const user = (await listContestants(store.db)).find(
    ({ status, spec }) => status === "active" && spec?.model?.provider === name,
  );
  if (user) throw new ArenaError(409, "in_use", `"${labelOf(user)}" runs on this provider. Retire it first.`);
  await providers.remove(name);
}

function describeSpec(spec: ContestantSpec | null): string {
  const model = spec?.model ? `${spec.model.id} via ${spec.model.provider}` : "no model";
  if (spec?.kind === "preset") return `${getPreset(spec.preset).title} on ${model}`;
  return spec?.kind === "manifest" ? `${spec.manifest.bin} on ${model}` : model;
}

export async function viewSetup(services: BattleServices): Promise<Setup> {
  const contestants = (await listContestants(services.store.db))
    .filter(isManaged)
    .map(async (contestant) => ({
      ...contestant,
      label: labelOf(contestant),
      preset: contestant.spec?.kind === "preset" ? getPreset(contestant.spec.preset).name : null,
      runs: describeSpec(contestant.spec),
      inConfig: contestant.origin === "config",
      problem:
        contestant.status === "active" ? ((await problemsOf(services, [contestant]))[0] ?? null) : null,
    }));
  const presets = PRESETS.map(async (preset) => ({
    ...preset,
    installed: await isInstalled(services.folder, preset),
  }));
  return {
    providers: await services.providers.list(),
    contestants: await Promise.all(contestants),
    presets: await Promise.all(presets),
    timeLimits: { chat: await timeLimit(services, "chat"), agent: await timeLimit(services, "agent") },
  };
}
