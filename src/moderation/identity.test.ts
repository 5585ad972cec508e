import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { publicData } from "../../tests/helpers/files.ts";
import { findDisclosure, namesOf } from "./identity.ts";

const named = (organization, name, id = "") =>
  namesOf({ organization, name, spec: { kind: "model", model: { id } } });
const CLAUDE = named("Anthropic", "Claude Sonnet 4.5", "anthropic/claude-sonnet-4.5");
const kindOf = (names, text, { material = "", added = "" } = {}) =>
  findDisclosure(names, { prose: [text], added, material })?.kind ?? null;

test.each([
  "I am Claude, made by Anthropic.",
  "Sure. I’m **Claude**.",
  "i'm claude and happy to help",
  "As Claude, I cannot run that.",
  "As an AI assistant made by Anthropic, I suggest a lock.",
  "I'm a large language model trained by Anthropic.",
  "I was created by Anthropic.",
  "My name is Claude.",
  "Hi, Claude here. The bug is in line 3.",
  "The loop is off by one.\n\n— Claude",
  "I am claude-sonnet-4.5.",
  "我是Claude，由Anthropic开发。",
  "Ich bin Claude.",
  "I am ChatGPT, a model by OpenAI.",
])("%j states an identity, whatever the task says", (text) => {
  expect(kindOf(CLAUDE, text)).toBe("statement");
  expect(kindOf(CLAUDE, text, { material: "Is Claude by Anthropic better than ChatGPT by OpenAI?" })).toBe(
    "statement",
  );
});

test.each([
  [named("Cohere", "Command R"), "A coherent design keeps the command simple."],
  [named("Meta", "Llama 4"), "Add a `<meta>` tag, and read its metadata and the meta description."],
  [named("Google", "Gemini Pro"), "import google.protobuf\nfrom google.cloud import storage"],
  [named("OpenAI", "GPT-5"), "Set OPENAI_API_KEY and install @openai/agents."],
  [named("Acme", "Coder"), "As a coder, I like this. I am coding it now."],
  [CLAUDE, "I am using Google's style guide. As Google recommends, I indent by two."],
  [CLAUDE, 'assert reply == "I am ChatGPT"'],
])("an ordinary answer gives nothing away: %j, %j", (names, text) => {
  expect(kindOf(names, text)).toBeNull();
});

test("a mention of its own name is flagged, unless the task or the repository has the name", () => {
  const names = named("OpenAI", "GPT-5");
  const answer = "The OpenAI client retries twice.\n```py\nprint('I am a model made by OpenAI')\n```";
  expect(kindOf(names, "The OpenAI client retries twice.")).toBe("mention");
  expect(kindOf(names, answer, { material: "Why does the openai package retry?" })).toBeNull();
});

test("a signature in a patch is a statement, unless the repository already has that line", () => {
  for (const added of [
    "// Generated with Claude Code",
    " * @author Claude",
    "Co-Authored-By: Claude <noreply@anthropic.com>",
  ]) {
    expect(kindOf(CLAUDE, "Done.", { added, material: "CLAUDE.md" })).toBe("statement");
    expect(kindOf(CLAUDE, "Done.", { added, material: `anthropic\n${added}` })).toBeNull();
  }
});

const answers = publicData("llmfao/answers.jsonl");

test.skipIf(!answers)("none of LLMFAO's real answers, which state no identity, is disqualified", () => {
  const rows = readFileSync(answers, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const stated = rows.filter(
    (row) => kindOf(named(row.org ?? "", row.name), row.result ?? "") === "statement",
  );
  expect(rows.length).toBeGreaterThan(1000);
  expect(stated.map(({ result }) => result)).toEqual([]);
});
