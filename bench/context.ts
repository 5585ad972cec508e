import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createRepository, git, temporaryFolder } from "../tests/helpers/files.ts";
import { startForge } from "../tests/helpers/forge.ts";
import { sourceFiles } from "./agents.ts";
import {
  closeLater,
  latenciesDuring,
  median,
  quantile,
  repeated,
  report,
  startBuiltArena,
  timed,
} from "./harness.ts";

const ROOT = resolve(import.meta.dirname, "..");
const QUESTIONS = JSON.parse(readFileSync(join(ROOT, "bench/questions.json"), "utf8"));

/** This project's files, without the questions themselves, and the `ai` package as npm ships it. */
function copyRepositories(code) {
  for (const path of git(ROOT, "ls-files").split("\n")) {
    if (path !== "bench/questions.json") cpSync(join(ROOT, path), join(code, "se-arena", path));
  }
  cpSync(join(ROOT, "node_modules/ai"), join(code, "ai"), { recursive: true });
  for (const name of ["se-arena", "ai"]) createRepository(join(code, name), {});
}

/** How often the lines that answer a question are in a context of 16,000 tokens. */
export async function relevance() {
  const code = temporaryFolder();
  copyRepositories(code);
  const { client } = await startBuiltArena({ localRepositories: [code] });

  const missed = [];
  const all = ["se-arena", "ai"].flatMap((name) =>
    QUESTIONS[name].map((entry) => ({ ...entry, repo: join(code, name) })),
  );
  for (const { question, path, lines, repo } of all) {
    if (!readFileSync(join(repo, path), "utf8").includes(lines)) {
      throw new Error(`${path} no longer has the answer to "${question}".`);
    }
    const { context } = await client.post("/repository/preview", { repo, prompt: question });
    if (!context.sections.some(({ title, text }) => title.startsWith(`${path},`) && text.includes(lines))) {
      missed.push(question);
    }
  }
  report(
    `Questions whose answer is not in the context, of ${all.length}`,
    (100 * missed.length) / all.length,
    "%",
    15,
  );
  for (const question of missed) console.log(`    ${question}`);
}

/** The time that a context takes, through a link to a forge on loopback whose mirror is cached. */
export async function context() {
  const forge = closeLater(await startForge());
  // Made first: that blocks this process for so long that the arena would close its idle connections.
  const [few, many] = [5000, 50_000].map((count) => {
    const { folder, link } = forge.addRepository("github", `bench/files-${count}`, sourceFiles(count));
    execFileSync("git", ["-C", folder, "gc", "--quiet"]);
    return { count, link };
  });
  const { client } = await startBuiltArena({ forges: forge.config });

  async function measure({ count, link }) {
    const preview = (n) =>
      timed(() =>
        client.post("/repository/preview", {
          repo: link,
          prompt: `Why does parseItem${n}a return the wrong value after loading?`,
        }),
      );
    report(
      `The first context for ${count.toLocaleString("en")} files, with the fetch`,
      await preview(0),
      "ms",
    );
    let times;
    const latencies = await latenciesDuring(client, async () => {
      times = await repeated(5, (n) => preview(n + 1));
    });
    return { ms: median(times), p99: quantile(latencies, 0.99) };
  }

  const small = await measure(few);
  const large = await measure(many);
  report("Context for a cached repository of 5,000 files", small.ms, "ms", 1000);
  report("For 50,000 files, as a multiple of that", large.ms / small.ms, "x", 12);
  report("Other requests meanwhile, p99", Math.max(small.p99, large.p99), "ms", 100);
}
