import { createInterface } from "node:readline";

/** Asks on standard error, and reads answers from a person or from a pipe. */
export function createAsker() {
  const terminal = createInterface({ input: process.stdin, terminal: false });
  const lines = terminal[Symbol.asyncIterator]();

  /** Null once the input has ended. */
  async function ask(question: string): Promise<string | null> {
    process.stderr.write(`${question} `);
    const { done, value } = await lines.next();
    if (!process.stdin.isTTY) process.stderr.write("\n");
    return done ? null : value.trim();
  }
  return {
    ask,
    confirm: async (question: string) => /^y(es)?$/i.test((await ask(`${question} [y/N]`)) ?? ""),
    close: () => terminal.close(),
  };
}
export type Asker = ReturnType<typeof createAsker>;
