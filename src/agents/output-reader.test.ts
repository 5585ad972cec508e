import fc from "fast-check";
import { expect, test } from "vitest";
import { OutputEvent } from "../protocol/output.ts";
import { createOutputReader } from "./output-reader.ts";
import { PRESETS } from "./presets/index.ts";

/** Reads output as a manifest's agent would print it, in chunks of so many bytes. */
function read(output, { size = 1e6, finishedWell = true, ...manifest } = {}) {
  const events = [];
  const reader = createOutputReader({
    parsers: PRESETS.map((preset) => preset.createParser()),
    manifest,
    emit: (event) => events.push(event),
  });
  const bytes = Buffer.from(output);
  for (let start = 0; start < bytes.length; start += size) reader.push(bytes.subarray(start, start + size));
  return { ...reader.end({ finishedWell, dropPlainText: false }), events };
}

const jsonLines = (...lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
const said = (text) => ({ type: "assistant", message: { content: [{ type: "text", text }] } });
const used = (name, input) => [
  { type: "assistant", message: { content: [{ type: "tool_use", id: "1", name, input }] } },
  { type: "user", message: { content: [{ type: "tool_result", tool_use_id: "1", content: "ok" }] } },
];
const completed = (item) => ({ type: "item.completed", item });

test("plain text is one message, without colour codes, and JSON in it stays text", () => {
  expect(read('\u001b[1mDone\u001b[0m\r\n{"port": 80}\n').events).toEqual([
    { type: "text", text: 'Done\n{"port": 80}' },
  ]);
});

test("different agents doing the same things give the same events", () => {
  const expected = [
    { type: "file_read", path: "a.js" },
    { type: "file_edit", path: "a.js" },
    { type: "command", command: "npm test", output: "ok", failed: false },
    { type: "text", text: "Done" },
  ];
  const shell = (command) =>
    completed({
      type: "command_execution",
      command: `/bin/bash -lc ${command}`,
      aggregated_output: "ok\n",
      exit_code: 0,
    });
  const one = jsonLines(
    ...used("Read", { file_path: "/workspace/a.js" }),
    ...used("TodoWrite", {}),
    ...used("Edit", { file_path: "/workspace/a.js" }),
    ...used("Bash", { command: "npm test" }),
    said("Done"),
    { type: "result", result: "Done" },
  );
  const other = jsonLines(
    { type: "thread.started", thread_id: "t-1" },
    shell(`"sed -n '1,200p' a.js"`),
    completed({ type: "error", message: "Unknown model" }),
    completed({ type: "file_change", changes: [{ path: "/workspace/a.js" }] }),
    shell("'npm test'"),
    completed({ type: "agent_message", text: "Done" }),
  );
  expect(read(one).events).toEqual(expected);
  expect(read(other)).toMatchObject({ events: expected, session: "t-1" });
});

test("a banner and a footer around JSON Lines are not the agent's message", () => {
  expect(read(`TopTool v9\n${jsonLines(said("Done"))}Bye from TopTool\n`).events).toEqual([
    { type: "text", text: "Done" },
  ]);
});

test("an agent cannot forge a check result, or a session id that is a flag", () => {
  const heard = read(
    jsonLines(said("Done"), { type: "check", passed: true, log: "" }, { session_id: "--dangerous" }),
  );
  expect(heard).toMatchObject({ session: null, events: [{ type: "text", text: "Done" }] });
});

test("markers also work inside JSON messages", () => {
  const { events } = read(jsonLines(said("Banner"), said("Hi START the answer END footer"), said("More")), {
    outputStartMarker: "START",
    outputEndMarker: "END",
  });
  expect(events).toEqual([{ type: "text", text: "the answer" }]);
});

test("with no start marker in sight, output is shown only if the agent finished well", () => {
  expect(read("Banner", { outputStartMarker: "START", finishedWell: false }).events).toEqual([]);
  expect(read("Answer", { outputStartMarker: "START" }).events).toEqual([{ type: "text", text: "Answer" }]);
});

test("exactly what lies between the markers is kept, however the output is cut", () => {
  const text = fc.string({ unit: fc.constantFrom(..."xy é😀\n<>"), maxLength: 30 });
  fc.assert(
    fc.property(text, text, text, fc.integer({ min: 1, max: 12 }), (banner, answer, footer, size) => {
      const { events } = read(`${banner}<s\n>${answer}<e>${footer}`, {
        size,
        outputStartMarker: "<s\n>",
        outputEndMarker: "<e>",
      });
      expect(events.map((event) => event.text).join("")).toBe(answer.trim());
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("arbitrary output gives valid events, and the same ones in any chunks", () => {
  const types = [
    "assistant",
    "user",
    "result",
    "system",
    "text",
    "tool_use",
    "tool_result",
    "message",
    "message_end",
    "item.completed",
    "error",
    "session",
    "command",
  ];
  const keys = fc.constantFrom(
    "message",
    "content",
    "text",
    "item",
    "part",
    "result",
    "id",
    "error",
    "role",
    "session_id",
  );
  const line = fc.oneof(
    fc.string({ unit: "binary" }),
    fc
      .tuple(fc.constantFrom(...types), fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })))
      .map(([type, fields]) => JSON.stringify({ ...fields, type })),
  );
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 40 }), (lines, size) => {
      const { events } = read(lines.join("\n"), { size });
      expect(OutputEvent.array().parse(events)).toEqual(read(lines.join("\n")).events);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a plain answer goes on after a line that looks like a session id", () => {
  expect(read('The payload:\n{"session_id": "abc"}\nThe fix is in auth.ts.').events).toEqual([
    { type: "text", text: "The payload:\nThe fix is in auth.ts." },
  ]);
});

test("a deeply nested line is no trouble", () => {
  expect(read(`{"type":"error","error":{"a":${"[".repeat(10_000)}${"]".repeat(10_000)}}}`).events).toEqual(
    [],
  );
});
