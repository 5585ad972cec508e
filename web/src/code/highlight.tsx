import { useEffect, useState } from "react";
import type { Reply, Request, Token } from "./highlight-worker.ts";

const MAX_LENGTH = 60_000;

const waiting = new Map<number, (lines: Token[][]) => void>();
let worker: Worker | undefined;
let nextId = 0;

function highlight(code: string, language: string): Promise<Token[][]> {
  if (!worker) {
    worker = new Worker(new URL("./highlight-worker.ts", import.meta.url), { type: "module" });
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      waiting.get(data.id)?.(data.lines);
      waiting.delete(data.id);
    });
  }
  const request: Request = { id: nextId++, code: code.slice(0, MAX_LENGTH), language };
  worker.postMessage(request);
  return new Promise((resolve) => waiting.set(request.id, resolve));
}

/** Tokens for each line, from a worker. While code streams in they lag, with one request under way at a time. */
export function useTokens(code: string, language: string | undefined): Token[][] {
  const [state, setState] = useState({ code: "", isBusy: false, lines: [] as Token[][] });
  useEffect(() => {
    if (!language || state.isBusy || state.code === code) return;
    setState({ ...state, isBusy: true });
    void highlight(code, language).then((lines) => setState({ code, isBusy: false, lines }));
  }, [code, language, state]);
  return state.lines;
}

/** A line in colour, or plain if its tokens are missing or out of date. */
export function CodeLine({ text, tokens }: { text: string; tokens: Token[] | undefined }) {
  if (tokens?.map((token) => token.text).join("") !== text) return text;
  return [...tokens.entries()].map(([place, token]) => (
    <span key={place} style={{ color: token.color }}>
      {token.text}
    </span>
  ));
}
