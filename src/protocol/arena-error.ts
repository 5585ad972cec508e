export type ErrorStatus = 400 | 401 | 403 | 404 | 409 | 413 | 415 | 429 | 500 | 502 | 503;

/** An error whose message is written for the person who caused it: what happened, and what to do. */
export class ArenaError extends Error {
  readonly status: ErrorStatus;
  readonly code: string;
  /** For a refusal that will pass: when to come back. */
  readonly retryAt: number | undefined;

  constructor(
    status: ErrorStatus,
    code: string,
    message: string,
    options?: ErrorOptions & { retryAt?: number | undefined },
  ) {
    super(message, options);
    this.status = status;
    this.code = code;
    this.retryAt = options?.retryAt;
  }
}

/** The message of whatever was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Why a `fetch` failed. Its own message says only that it did. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause ? error.cause : error);
}

/** Whether a system call failed with this code, such as `ENOENT`. */
export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Error && "code" in error && error.code === code;
}
