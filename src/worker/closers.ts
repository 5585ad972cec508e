/** What has been opened, to be closed in the opposite order. */
export function createClosers() {
  const closers: (() => unknown)[] = [];
  return {
    add: (...more: (() => unknown)[]) => void closers.push(...more),
    async close(): Promise<void> {
      for (const closer of closers.splice(0).reverse()) await closer();
    },
  };
}
export type Closers = ReturnType<typeof createClosers>;
