import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Session } from "../../src/protocol/account.ts";

/** Its message is the server's own, written for the person who will read it. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(`/api${path}`, init).catch(() => {
    throw new ApiError(0, "The arena cannot be reached. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new ApiError(
    response.status,
    body?.error?.message ?? `The arena answered with status ${response.status}.`,
  );
}

export async function get<T>(path: string): Promise<T> {
  return (await request(path)).json();
}

export async function getText(path: string): Promise<string> {
  return (await request(path)).text();
}

export async function send<T = void>(
  method: "POST" | "PUT" | "DELETE",
  path: string,
  body: object = {},
): Promise<T> {
  const response = await request(path, {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  return JSON.parse((await response.text()) || "null");
}

/** The options for a query of one route, which is also its key. */
export function route<T>(path: string) {
  return { queryKey: [path], queryFn: () => get<T>(path) };
}

export const sessionQuery = route<Session>("/session");

/** The shell draws no page before the session has loaded. */
export function useSession(): Session {
  const { data } = useQuery({ ...sessionQuery, staleTime: 5000 });
  if (!data) throw new Error("The session has not loaded.");
  return data;
}

/** A change on the server, after which all that is on the page is loaded again. */
export function useChange<Input = void, Result = unknown>(change: (input: Input) => Promise<Result>) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: change,
    onSuccess: () => client.invalidateQueries({ predicate: (query) => !query.meta?.keep }),
  });
}

/** A full load, so that nothing of the person who has left stays in the page. */
export function startAfresh(): void {
  sessionStorage.clear();
  location.assign("/");
}
