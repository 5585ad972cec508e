import { ARENA_NAMES, count } from "../../../src/protocol/format.ts";
import type { SetSummary } from "../../../src/protocol/task-set.ts";

export const SET_STATE_NAMES = {
  running: "Running",
  paused: "Paused",
  out_of_budget: "Out of budget",
  finished: "Finished",
};

export const AUDIENCE_OPTIONS = [
  ["members", "Members only"],
  ["voters", "All voters"],
] as const;

export function summarize({ arena, practice, runs, audience }: SetSummary): string {
  const all = Object.values(runs).reduce((sum, some) => sum + some, 0);
  const facts = [
    `${ARENA_NAMES[arena]} arena`,
    practice && "scripted practice",
    `${runs.finished.toLocaleString("en")} of ${count(all, "run")} finished`,
    runs.broken > 0 && `${runs.broken.toLocaleString("en")} on a broken task`,
    runs.failed > 0 && `${runs.failed.toLocaleString("en")} failed`,
    audience === "members" ? "for members" : "open to all voters",
  ];
  return facts.filter(Boolean).join(" · ");
}
