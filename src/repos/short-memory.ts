const LIFETIME_MS = 60_000;
const MAX_KEPT = 200;

/** Remembers answers for a minute, since a preview is made again and again as the question changes. */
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
