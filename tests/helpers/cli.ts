import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { createClient } from "./client.ts";
import { temporaryFolder, writeFiles } from "./files.ts";
import { FORGE_TOKEN } from "./forge.ts";
import { KEY } from "./provider.ts";

export const CLI = resolve(import.meta.dirname, "../../dist/cli.js");

function start(args, { cwd, env, wrapper = [], command = [process.execPath, CLI] }) {
  const [program, ...rest] = [...wrapper, ...command, ...args];
  return spawn(program, rest, {
    cwd,
    env: { PATH: process.env.PATH, PROVIDER_KEY: KEY, FORGE_TOKEN, ...env },
  });
}

/** Runs the built command to its end. */
export async function cli(args, options = {}) {
  const child = start(args, options);
  child.stdin.end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

/** Starts a command that stays, and resolves once its standard error matches `ready`. */
export async function keepRunning(args, ready, options) {
  const child = start(args, options);
  const exited = once(child, "close");
  const kill = (signal) => child.kill(signal) && exited;
  const running = {
    pid: child.pid,
    output: "",
    stdin: child.stdin,
    stdout: text(child.stdout),
    exited,
    kill,
    close: () => kill("SIGINT"),
  };
  await new Promise((done, fail) => {
    child.stderr.on("data", (chunk) => {
      running.output += chunk;
      if (ready.test(running.output)) done();
    });
    exited.then(() => fail(new Error(running.output)), fail);
  });
  return running;
}

/** Starts `serve` as a process of its own, in a folder that holds its config and data. */
export async function serve(cwd, { port = 0, args = [], ...options } = {}) {
  const server = await keepRunning(["serve", "--port", String(port), ...args], /SE Arena is at.*\n\n/s, {
    cwd,
    ...options,
  });
  return Object.assign(server, { url: server.output.match(/SE Arena is at (http:\S+)/)[1] });
}

export const work = (cwd, { args = [], env } = {}) =>
  keepRunning(["worker", ...args], /taking rounds/, { cwd, env });

/** A client for an arena that runs as a process of its own. */
export async function signIn(cwd, target, { email = "admin@example.com", role = "admin" } = {}) {
  const token = (await cli(["token", email, "--role", role], { cwd })).stdout.trim();
  const client = createClient(target, token);
  await client.post("/terms/accept", {});
  return Object.assign(client, { token });
}

export const withConfig = (config, files = {}) =>
  writeFiles(temporaryFolder(), {
    "arena.yaml": typeof config === "string" ? config : JSON.stringify(config),
    ...files,
  });

/** The ids of the processes whose command line holds this text. */
export function processesWith(marker) {
  return readdirSync("/proc").filter((name) => {
    try {
      return /^\d+$/.test(name) && readFileSync(`/proc/${name}/cmdline`, "utf8").includes(marker);
    } catch {
      return false;
    }
  });
}

/** A number of seconds for `sleep` that no other process has, to find it by. */
export const uniqueSleep = () => `900.${Math.floor(Math.random() * 1e9)}`;
