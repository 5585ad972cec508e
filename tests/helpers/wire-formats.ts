// The four wire APIs, as a provider speaks them: how to read a request, and how to stream a reply.

const textOf = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");

export const USAGE = { input: 100, output: 20 };

const chat = {
  read: (body) => ({
    turns: body.messages.map((message) => ({ role: message.role, text: textOf(message.content) })),
    tools: body.tools?.map((tool) => tool.function?.name),
  }),
  writer(send) {
    const delta = (fields, finish_reason = null) =>
      send({
        id: "chunk",
        object: "chat.completion.chunk",
        choices: [{ index: 0, delta: fields, finish_reason }],
      });
    return {
      start: () => delta({ role: "assistant" }),
      reasoning: (text) => delta({ reasoning_content: text }),
      text: (text) => delta({ content: text }),
      end(call) {
        if (call) {
          const fn = { name: call.name, arguments: JSON.stringify(call.input) };
          delta({ tool_calls: [{ index: 0, id: call.id, type: "function", function: fn }] });
        }
        delta({}, call ? "tool_calls" : "stop");
        send({
          id: "chunk",
          choices: [],
          usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output, total_tokens: 120 },
        });
        send("[DONE]");
      },
    };
  },
};

const messages = {
  read: (body) => ({
    turns: body.messages.flatMap(({ role, content }) =>
      typeof content === "string"
        ? [{ role, text: content }]
        : content.map((block) =>
            block.type === "tool_result"
              ? { role: "tool", text: textOf(block.content) }
              : { role, text: block.text ?? "" },
          ),
    ),
    tools: body.tools?.map((tool) => tool.name),
  }),
  writer(send, model) {
    const event = (type, fields = {}) => send({ type, ...fields }, type);
    let index = -1;
    let open = null;
    function write(block, delta) {
      if (open !== block.type) {
        if (open) event("content_block_stop", { index });
        event("content_block_start", { index: ++index, content_block: block });
        open = block.type;
      }
      event("content_block_delta", { index, delta });
    }
    const message = {
      id: `msg_${crypto.randomUUID()}`,
      type: "message",
      role: "assistant",
      model,
      content: [],
    };
    return {
      start: () =>
        event("message_start", {
          message: { ...message, usage: { input_tokens: USAGE.input, output_tokens: 1 } },
        }),
      reasoning: (thinking) =>
        write({ type: "thinking", thinking: "" }, { type: "thinking_delta", thinking }),
      text: (text) => write({ type: "text", text: "" }, { type: "text_delta", text }),
      end(call) {
        if (call) {
          write(
            { type: "tool_use", id: call.id, name: call.name, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
          );
        }
        if (open) event("content_block_stop", { index });
        event("message_delta", {
          delta: { stop_reason: call ? "tool_use" : "end_turn" },
          usage: { output_tokens: USAGE.output },
        });
        event("message_stop");
      },
    };
  },
};

const responses = {
  read: (body) => ({
    turns: body.input.map((item) =>
      item.type === "function_call_output"
        ? { role: "tool", text: textOf(item.output) }
        : { role: item.role, text: textOf(item.content) },
    ),
    tools: body.tools?.map((tool) => tool.name),
  }),
  writer(send) {
    const event = (type, fields) => send({ type, ...fields }, type);
    let text = "";
    return {
      start: () => event("response.created", { response: { id: "resp" } }),
      reasoning() {},
      text(piece) {
        text += piece;
      },
      end(call) {
        const said = text && {
          type: "message",
          id: `msg_${crypto.randomUUID()}`,
          role: "assistant",
          content: [{ type: "output_text", text }],
        };
        const called = call && {
          type: "function_call",
          call_id: call.id,
          name: call.name,
          arguments: JSON.stringify(call.input),
        };
        for (const item of [said, called].filter(Boolean)) event("response.output_item.done", { item });
        event("response.completed", {
          response: {
            id: "resp",
            usage: { input_tokens: USAGE.input, output_tokens: USAGE.output, total_tokens: 120 },
          },
        });
      },
    };
  },
};

const generateContent = {
  read: (body) => ({
    turns: body.contents.flatMap(({ role, parts }) =>
      parts.map((part) =>
        part.functionResponse
          ? { role: "tool", text: JSON.stringify(part.functionResponse.response) }
          : { role: role === "model" ? "assistant" : role, text: part.text ?? "" },
      ),
    ),
    tools: body.tools?.flatMap((tool) => tool.functionDeclarations?.map(({ name }) => name)),
  }),
  writer(send) {
    const content = (part) => ({ role: "model", parts: [part] });
    return {
      start() {},
      reasoning: (text) => send({ candidates: [{ content: content({ text, thought: true }) }] }),
      text: (text) => send({ candidates: [{ content: content({ text }) }] }),
      end(call) {
        const last = content(call ? { functionCall: { name: call.name, args: call.input } } : { text: "" });
        const usageMetadata = {
          promptTokenCount: USAGE.input,
          candidatesTokenCount: USAGE.output,
          totalTokenCount: 120,
        };
        send({ candidates: [{ content: last, finishReason: "STOP" }], usageMetadata });
      },
    };
  },
};

export function wireFormatFor(path) {
  const formats = {
    "/chat/completions": chat,
    "/messages": messages,
    "/responses": responses,
    ":streamGenerateContent": generateContent,
  };
  return Object.entries(formats).find(([ending]) => path.endsWith(ending))?.[1];
}
