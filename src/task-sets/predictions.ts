import { distinctLabels } from "../contestants/labels.ts";
import { listContestants } from "../contestants/pool.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { Db } from "../store/store.ts";
import { selectRuns } from "./load.ts";

/** One contestant's patches, by id or label, or everyone's, as SWE-bench's harness reads them. */
export async function predictions(
  db: Db,
  setId: string,
  query: { contestant?: string | undefined; repeat: number },
): Promise<AsyncGenerator<string>> {
  const labels = distinctLabels(await listContestants(db));
  const finished = await selectRuns(db, setId)
    .select(["rounds.id", "key", "contestantId"])
    .where("result", "is not", null)
    .where("repeat", "=", query.repeat)
    .orderBy("position")
    .execute();
  const wanted = finished.filter(({ contestantId }) =>
    [undefined, contestantId, labels.get(contestantId)].includes(query.contestant),
  );
  if (wanted.length === 0)
    throw new ArenaError(404, "not_found", "This set has no finished attempt of that contestant and repeat.");
  return predictionLines(db, wanted, labels);
}

async function* predictionLines(
  db: Db,
  runs: { id: string; key: string | null; contestantId: string }[],
  labels: Map<string, string>,
) {
  for (const { id, key, contestantId } of runs) {
    const { patch } = await db
      .selectFrom("rounds")
      .select("patch")
      .where("id", "=", id)
      .executeTakeFirstOrThrow();
    // The harness makes folder and container names from the model's.
    const model = labels.get(contestantId)?.replace(/[^\w.-]+/g, "-");
    yield `${JSON.stringify({ instance_id: key, model_name_or_path: model, model_patch: patch?.toString() ?? "" })}\n`;
  }
}
