import { spawnSync } from "node:child_process";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { CLI, cli } from "../tests/helpers/cli.ts";
import { temporaryFolder } from "../tests/helpers/files.ts";
import { startProvider } from "../tests/helpers/provider.ts";
import { outcomeFor, seeded, trueRatings } from "../tests/helpers/simulation.ts";
import {
  closeLater,
  latenciesDuring,
  median,
  model,
  quantile,
  repeated,
  report,
  startBuiltArena,
  timed,
} from "./harness.ts";

const VOTES = 1_670_000;
const NAMES = Array.from({ length: 129 }, (_, n) => `model-${n}`.padEnd(15, "x"));
const CATEGORIES = ["debug", "design", "review", "tests", "build", "docs"];
const WINNERS = { a: "model_a", b: "model_b", tie: "tie" };

function* simulate(count) {
  const random = seeded(1);
  const truth = trueRatings(random, NAMES.length);
  for (let n = 0; n < count; n++) {
    const [a, b] = random.pair(NAMES.length);
    yield {
      a: NAMES[a],
      b: NAMES[b],
      outcome: outcomeFor(random, truth[a] - truth[b], 0.3),
      category: CATEGORIES[random.below(6)],
      roundsA: 1 + random.below(3),
    };
  }
}

function writeCsv() {
  const path = join(temporaryFolder(), "votes.csv");
  const lines = ["model_a,model_b,winner,category,rounds_a\n"];
  for (const { a, b, outcome, category, roundsA } of simulate(VOTES)) {
    if (lines.push(`${a},${b},${WINNERS[outcome]},${category},${roundsA}\n`) > 10_000) {
      appendFileSync(path, lines.splice(0).join(""));
    }
  }
  appendFileSync(path, lines.join(""));
  return path;
}

async function fromMemory() {
  const { rate, rateControlled, VoteColumns } = await import("se-arena/ratings");
  const load = (count, more = () => ({})) => {
    const columns = new VoteColumns();
    for (const vote of simulate(count)) columns.add(Object.assign(vote, more()));
    return columns;
  };
  const timeFor = async (columns) => median(await repeated(15, () => timed(() => rate(columns))));

  const once = await timeFor(load(VOTES));
  report("Every column but the controlled rating, from memory", once, "ms", 150);
  report("Ten times the votes, as a multiple of that", (await timeFor(load(10 * VOTES))) / once, "x", 12);

  const random = seeded(2);
  const side = () => ({
    style: {
      length: random.below(4000),
      headers: random.below(5),
      listItems: random.below(9),
      boldSpans: random.below(9),
    },
  });
  const styled = load(VOTES, () => ({ measures: { a: side(), b: side() } }));
  report(
    "The controlled rating, with four style counts on every vote",
    await timed(() => rateControlled(styled)),
    "ms",
    10_000,
  );
}

/** The wall time and peak memory of a Node process. */
function measureProcess(args) {
  const onExit =
    'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
  const start = performance.now();
  // Through a shell that stays, or the peak would start from this process's own size.
  const { status, stderr } = spawnSync(
    "sh",
    ["-c", '"$@"; exit', "sh", process.execPath, "--import", onExit, ...args],
    { encoding: "utf8" },
  );
  if (status !== 0) throw new Error(stderr);
  return { ms: performance.now() - start, mb: Number(stderr.trim().split("\n").at(-1)) / 1024 };
}

async function fromFile(path) {
  const pass =
    'require("papaparse").parse(require("fs").createReadStream(process.argv[1], "utf8"), { chunk() {} })';
  const bare = median(await repeated(3, () => measureProcess(["-e", pass, path]).ms));
  const runs = await repeated(3, () => measureProcess([CLI, "rank", path, "--json"]));
  const ms = median(runs.map((run) => run.ms));
  report(`\`rank\` on a CSV of ${(statSync(path).size / 1e6).toFixed(0)} MB`, ms, "ms");
  report("  as a multiple of a bare papaparse pass", ms / bare, "x", 3);
  report("  peak memory", Math.max(...runs.map((run) => run.mb)), "MB", 300);
}

async function whileServing(path) {
  const provider = closeLater(await startProvider());
  const prepare = async (cwd) =>
    report(
      "`import` of that file",
      (await timed(() => cli(["import", path, "--arena", "chat"], { cwd }))) / 1000,
      "s",
    );
  const { client } = await startBuiltArena(
    { providers: provider.config, models: [model("a"), model("b")] },
    { prepare },
  );
  const battles = await repeated(40, () => client.battle());
  for (const { id } of battles) await client.put(`/battles/${id}/vote`, { outcome: "a" });

  async function reveal(n, query = "") {
    await client.post(`/battles/${battles[n].id}/reveal`, {});
    const { votes } = await client.get(`/leaderboard${query}`);
    if (votes !== VOTES + n + 1) throw new Error(`The leaderboard has ${votes} votes.`);
  }

  let reveals;
  const others = await latenciesDuring(client, async () => {
    reveals = await repeated(39, (n) => timed(() => reveal(n)));
  });
  report("Reveal to updated leaderboard, median", median(reveals), "ms");
  report("Reveal to updated leaderboard, slowest of 39", Math.max(...reveals), "ms", 200);
  report("Other requests meanwhile, p99", quantile(others, 0.99), "ms", 50);
  report(
    "Reveal to updated controlled leaderboard",
    await timed(() => reveal(39, "?controlled=true")),
    "ms",
    10_000,
  );
}

/** 1.67 million votes among 129 contestants. */
export async function ratings() {
  const path = writeCsv();
  await fromFile(path);
  await whileServing(path);
  await fromMemory();
}
