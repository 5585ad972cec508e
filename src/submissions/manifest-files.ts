// SWE-Agent-Arena's agent files: one JSON object each, named `Organization: Display Name.json`.

import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { z } from "zod";
import { type Contestant, enterContestant, listContestants } from "../contestants/pool.ts";
import { ArenaError, messageOf } from "../protocol/arena-error.ts";
import { Manifest } from "../protocol/contestant.ts";
import { parseInput } from "../protocol/parse-input.ts";
import { AgentProposal } from "../protocol/submission.ts";
import { labelOf, splitLabel } from "../protocol/vocabulary.ts";
import { toJson } from "../store/json.ts";
import type { Store } from "../store/store.ts";

const MAX_FILE_BYTES = 100_000;

/** Keys that the arena has no use for stay in the stored file. An empty value is the same as none. */
const AgentFile = z.preprocess(
  (file) =>
    Object.fromEntries(Object.entries(Object(file)).filter(([, value]) => value !== null && value !== "")),
  z.object({
    ...Manifest.shape,
    bin: AgentProposal.shape.bin,
    provider: z.string().optional(),
    website: z.string().optional(),
  }),
);

const parseJson = (text: string) => JSON.parse(text.replace(/^\ufeff/, ""));

async function readAgentFile(path: string) {
  if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error("it is over the limit of 100 KB");
  const original = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await readFile(path));
  const { provider, website, ...manifest } = parseInput(AgentFile, parseJson(original), path);
  const { organization, name } = splitLabel(basename(path).replace(/\.json$/i, ""));
  const proposal = parseInput(
    AgentProposal,
    { arena: "agent", organization: organization || provider, name, website, ...manifest },
    path,
  );
  return { original, manifest, proposal };
}

async function expand(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  return (await readdir(path))
    .filter((name) => /^[^.].*\.json$/i.test(name))
    .sort()
    .map((name) => join(path, name));
}

function explained<T>(path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw error instanceof ArenaError
      ? error
      : new ArenaError(400, "invalid_manifest", `Cannot read ${path}: ${messageOf(error)}.`);
  });
}

/** Adds agent files, or folders of them, as pending contestants: all of them or, if one is faulty, none. */
export async function importManifests(
  store: Store,
  paths: string[],
): Promise<{ label: string; isNew: boolean }[]> {
  const files = (await Promise.all(paths.map((path) => explained(path, expand(path))))).flat();
  if (files.length === 0) {
    throw new ArenaError(400, "invalid_manifest", `There is no .json file in ${paths.join(", ")}.`);
  }
  const agents = await Promise.all(files.map((path) => explained(path, readAgentFile(path))));

  return store.write(async (write) => {
    await write.lock("pool");
    const outcomes = [];
    for (const { original, manifest, proposal } of agents) {
      const label = labelOf(proposal);
      const isNew = !(await listContestants(write.db, "agent")).some(
        (other) => other.spec && other.status !== "rejected" && labelOf(other) === label,
      );
      outcomes.push({ label, isNew });
      if (!isNew) continue;

      const spec = { kind: "manifest", manifest, model: null } as const;
      const contestantId = await enterContestant(
        write,
        { ...proposal, spec },
        { origin: "submission", status: "pending" },
      );
      await write.db.deleteFrom("submissions").where("contestantId", "=", contestantId).execute();
      await write.db
        .insertInto("submissions")
        .values({ contestantId, proposal: toJson(proposal), original })
        .execute();
    }
    return outcomes;
  });
}

/** An imported file comes back byte for byte, unless the agent has been retired here since. */
function fileFor(
  { organization, website, status }: Contestant,
  manifest: Manifest,
  original: string | null | undefined,
): string {
  if (original && status !== "retired") return original;
  const fields = original
    ? parseJson(original)
    : { website: website ?? undefined, provider: organization, ...manifest };
  return `${JSON.stringify({ ...fields, state: status === "active" ? "active" : "inactive" }, null, 2)}\n`;
}

/** Writes a file for each agent that has a manifest. Returns their paths. */
export async function exportManifests({ db }: Store, folder: string): Promise<string[]> {
  const submissions = await db.selectFrom("submissions").select(["contestantId", "original"]).execute();
  const files = new Map<string, string>();
  for (const contestant of await listContestants(db, "agent")) {
    const { spec, status } = contestant;
    const original = submissions.find(({ contestantId }) => contestantId === contestant.id)?.original;
    const isUnreviewed = status === "pending" && !original;
    if (spec?.kind !== "manifest" || status === "rejected" || isUnreviewed) continue;
    const path = join(folder, `${labelOf(contestant).replace(/[/\\]/g, "_")}.json`);
    if (status === "active" || !files.has(path)) {
      files.set(path, fileFor(contestant, spec.manifest, original));
    }
  }

  await mkdir(folder, { recursive: true });
  for (const [path, text] of files) await writeFile(path, text);
  return [...files.keys()];
}
