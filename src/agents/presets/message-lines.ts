// The `stream-json` format of Claude Code, which Qwen Code also writes.

import { z } from "zod";
import type { Parser, Signal } from "../driver.ts";
import { createCallLog, ResultText, type ToolCall } from "../tool-events.ts";

const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("thinking"), thinking: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: ResultText,
    is_error: z.boolean().catch(false),
  }),
]);

const Message = z.object({
  model: z.string().catch(""),
  content: z.array(Block.nullable().catch(null)).catch([]),
});

const Line = z.discriminatedUnion("type", [
  z.object({ type: z.literal("system"), subtype: z.string(), session_id: z.string().optional() }),
  z.object({
    type: z.enum(["assistant", "user"]),
    message: Message,
    parent_tool_use_id: z.string().nullish(),
  }),
  z.object({
    type: z.literal("result"),
    subtype: z.string().optional(),
    is_error: z.boolean().optional(),
    result: z.string().optional(),
  }),
]);

/** Both programs report a failed model call as if the model had said so. */
const API_ERROR = /^\[?API Error/;

export type Unwrap = (result: Pick<ToolCall, "output" | "failed">) => Pick<ToolCall, "output" | "failed">;

/** `unwrap` takes the program's own wording off a tool's result. */
export function createMessageParser(unwrap: Unwrap): Parser {
  const calls = createCallLog();
  let hasSpoken = false;

  function readBlock(block: z.infer<typeof Block> | null, from: "agent" | "helper" | "program"): Signal[] {
    if (block?.type === "tool_use") return calls.start(block.id, block.name, block.input);
    if (block?.type === "tool_result") {
      return calls.finish(block.tool_use_id, unwrap({ output: block.content, failed: block.is_error }));
    }
    if (block === null || from === "helper") return [];
    if (block.type === "thinking") return [{ type: "reasoning", text: block.thinking }];
    if (API_ERROR.test(block.text)) return [{ type: "error", message: block.text }];
    hasSpoken ||= from === "agent";
    return from === "agent" ? [block] : [];
  }

  return {
    read(json) {
      const line = Line.safeParse(json).data;
      if (!line) return null;
      if (line.type === "system") return line.session_id ? [{ type: "session", id: line.session_id }] : [];
      if (line.type === "result") {
        if (line.subtype === undefined && line.result === undefined) return null;
        const text = line.result ?? "";
        if (line.is_error || API_ERROR.test(text)) return [{ type: "error", message: text }];
        // With `--output-format json`, the result is all that there is.
        return hasSpoken ? [] : [{ type: "text", text }];
      }

      const speaker = line.message.model === "<synthetic>" ? "program" : "agent";
      const from = line.type === "user" || line.parent_tool_use_id ? "helper" : speaker;
      return line.message.content.flatMap((block) => readBlock(block, from));
    },
  };
}
