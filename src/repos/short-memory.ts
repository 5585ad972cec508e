const LIFETIME_MS = 60_000;
const MAX_KEPT = 200;

/**
 * Remembers answers for a minute. A preview is made again as the question changes, and GitHub allows
 * only 60 calls an hour without a token. A battle never uses this: it asks the forge afresh.
 */
export function createShortMemory<T>() {
  const kept = new Map<string, { answer: T; until: number }>();
  return async (key: string, ask: () => Promise<T>): Promise<T> => {
    const known = kept.get(key);
    if (known && known.until > Date.now()) return known.answer;
    const answer = await ask();
    if (kept.size >= MAX_KEPT) kept.clear();
    kept.set(key, { answer, until: Date.now() + LIFETIME_MS });
    return answer;
  };
}
