export const DAY_MS = 24 * 3600_000;

export const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

/** A time for a message, such as `2025-01-31 09:30 UTC`. Rounded up, since it says when to come back. */
export function utcMinute(time: number): string {
  return `${new Date(Math.ceil(time / 60_000) * 60_000).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}
