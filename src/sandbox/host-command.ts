import { spawn } from "node:child_process";
import { once } from "node:events";
import { access, constants, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";
import { text } from "node:stream/consumers";

export interface CommandOptions {
  cwd?: string;
  /** Added to PATH and a fixed locale. Nothing else of the arena's environment is passed on. */
  env?: NodeJS.ProcessEnv;
  stdin?: string | Buffer;
  signal?: AbortSignal;
  /** The command is ended once it has printed this much. */
  maxBytes?: number;
}

export interface CommandExit {
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Runs one of the host's own programs, with no shell, and returns how it ended. */
export async function tryCommand([program = "", ...args]: string[], options: CommandOptions = {}) {
  const env = { PATH: process.env.PATH, SYSTEMROOT: process.env.SYSTEMROOT, LC_ALL: "C", ...options.env };
  // In a group of its own, so that ending it also ends the helpers that it has started.
  const detached = process.platform !== "win32";
  const child = spawn(program, args, { cwd: options.cwd, env, detached });
  const kill = () => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
      process.kill(detached ? -child.pid : child.pid, "SIGKILL");
  };

  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > (options.maxBytes ?? Infinity)) kill();
  });
  // A program may exit without reading its input. Its exit code says whether that was a fault.
  child.stdin.on("error", () => {}).end(options.stdin);
  options.signal?.addEventListener("abort", kill);
  const [stderr] = await Promise.all([text(child.stderr), once(child, "close")]).finally(() =>
    options.signal?.removeEventListener("abort", kill),
  );
  return {
    code: child.exitCode,
    stdout: Buffer.concat(chunks).subarray(0, options.maxBytes),
    stderr,
  } satisfies CommandExit;
}

/** Like `tryCommand`, but returns the output and throws on failure. */
export async function runCommand(command: string[], options?: CommandOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await tryCommand(command, options);
  if (code !== 0)
    throw new Error(`${command[0]} failed: ${stderr.trim().slice(-2000) || `exit code ${code}`}`);
  return stdout;
}

export function exists(path: string): Promise<boolean> {
  return access(path).then(
    () => true,
    () => false,
  );
}

/** The first of the folders that holds an executable file of this name. */
export async function findProgram(name: string, folders = (process.env.PATH ?? "").split(delimiter)) {
  const candidates = isAbsolute(name)
    ? [name]
    : folders.filter(isAbsolute).map((folder) => join(folder, name));
  for (const path of candidates) {
    const isProgram = await access(path, constants.X_OK)
      .then(async () => (await stat(path)).isFile())
      .catch(() => false);
    if (isProgram) return path;
  }
  return null;
}

/** Whether a path is a folder or lies below it. Both must be absolute and free of links. */
export function isWithin(path: string, folder: string): boolean {
  const rest = relative(folder, path);
  return rest.split(sep)[0] !== ".." && !isAbsolute(rest);
}
