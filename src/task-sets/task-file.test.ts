import { expect, test } from "vitest";
import { readTaskFile } from "./task-file.ts";

const TASKS = [
  { id: "1", prompt: "Fix it\nnow", repo: "../shop", commit: "12e4567", check: "true" },
  { prompt: "Größe" },
];
const read = (name, text) =>
  JSON.parse(JSON.stringify(readTaskFile(name, text).map(({ from, ...task }) => task)));
const YAML =
  "- id: 1\n  prompt: |\n    Fix it\n    now\n  repo: ../shop\n  commit: 12e4567\n  check: true\n- prompt: Größe\n";

test.each([
  ["tasks.jsonl", TASKS.map((task) => JSON.stringify(task)).join("\n")],
  ["tasks.txt", `\ufeff${TASKS.map((task) => JSON.stringify(task)).join("\r\n\r\n")}\r\n`],
  ["tasks.json", JSON.stringify(TASKS, null, 2)],
  ["tasks.yaml", YAML],
  ["tasks.yml", `\ufeff# Ours\ntasks:\n${YAML.replace("prompt: G", "Prompt: G")}`.replaceAll("\n", "\r\n")],
])("%s gives the same tasks", (name, text) => {
  expect(read(name, text)).toEqual(TASKS);
});

test("of a SWE-bench row only the statement and its starting point are read", () => {
  const row = {
    instance_id: "acme__shop-7",
    repo: "acme/shop",
    base_commit: "a".repeat(40),
    problem_statement: "It breaks",
    patch: "THE ANSWER",
    hints_text: "A HINT",
  };
  expect(read("rows.jsonl", JSON.stringify(row))).toEqual([
    { id: "acme__shop-7", prompt: "It breaks", repo: "https://github.com/acme/shop", commit: "a".repeat(40) },
  ]);
});

test.each([
  ["t.jsonl", '{"prompt":"a"}\n\n{"id":"b"}', 't.jsonl, line 3: "prompt" is missing.'],
  ["t.jsonl", '{"prompt":"a"}\n{"prompt":"b",}', "t.jsonl, line 2: This is not JSON"],
  ["t.yaml", "- prompt: a\n- prompt: b\n  chek: x\n", 't.yaml, line 3: Unknown key "chek"'],
  ["t.yaml", "- prompt: a\n  category: cooking\n", 't.yaml, line 2: "category"'],
  ["t.yaml", "- prompt: a\n- prompt: [b\n", /t.yaml, line \d: This is not valid YAML/],
  ["t.yaml", "- prompt: Fix issue #12 now\n", 't.yaml, line 1: YAML takes "#12 now" for a comment'],
  ["t.yaml", "- just words\n", "t.yaml, line 1: A task must be an object"],
  ["t.json", '[\n{"prompt":"a"},\n{"prompt":"b","setup":3}]', 't.json, line 3: "setup"'],
  ["t.jsonl", "\n", "There is no task in it"],
  ["t.jsonl", '{"prompt":"a"}\n'.repeat(5001), "a set can have 5000"],
])("a fault in %s is refused with its place (%#)", (name, text, message) => {
  expect(() => readTaskFile(name, text)).toThrow(message);
});
