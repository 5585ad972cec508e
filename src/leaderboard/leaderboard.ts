import { Worker } from "node:worker_threads";
import { packageFile } from "../config/package-file.ts";
import type { FullBoard } from "./board.ts";
import type { Filter } from "./filter.ts";
import type { Answer, Question } from "./thread.ts";

export interface Leaderboard {
  /** Takes in every vote that was final before the call. */
  board(filter: Filter): Promise<FullBoard>;
  close(): Promise<void>;
}

/** The main thread's side of the ratings thread, which is started on first use and again if it dies. */
export function createLeaderboard(database: string): Leaderboard {
  const waiting = new Map<number, (answer: Answer) => void>();
  let thread: Worker | undefined;
  let nextId = 0;

  function start(): Worker {
    let cause = "it was stopped";
    return new Worker(packageFile("dist/ratings-thread.js"), { workerData: database, execArgv: [] })
      .on("message", (answer: Answer) => waiting.get(answer.id)?.(answer))
      .on("error", (error) => {
        cause = error.message;
      })
      .on("exit", () => {
        thread = undefined;
        for (const [id, settle] of waiting) settle({ id, error: `The ratings thread ended: ${cause}` });
      });
  }

  return {
    async board(filter) {
      const question: Question = { id: nextId++, filter };
      thread ??= start();
      thread.postMessage(question);
      const answer = await new Promise<Answer>((resolve) => waiting.set(question.id, resolve));
      waiting.delete(question.id);
      if ("error" in answer) throw new Error(answer.error);
      return answer.board;
    },
    async close() {
      await thread?.terminate();
    },
  };
}
