import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { FORGE_TOKEN } from "./forge.ts";
import { KEY } from "./provider.ts";

export const CLI = resolve(import.meta.dirname, "../../dist/cli.js");

function start(args, { cwd, env }) {
  return spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { PATH: process.env.PATH, PROVIDER_KEY: KEY, FORGE_TOKEN, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
}

/** Runs the built command to its end. */
export async function cli(args, options = {}) {
  const child = start(args, options);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

/** Starts `serve` as a process of its own, in a folder that holds its config and data. */
export async function serve(cwd, { port = 0, env } = {}) {
  const child = start(["serve", "--port", String(port)], { cwd, env });
  const exited = once(child, "close");
  const server = { pid: child.pid, output: "" };
  await new Promise((done, fail) => {
    child.stderr.on("data", (chunk) => {
      server.output += chunk;
      if (/SE Arena is at.*\n\n$/s.test(server.output)) done();
    });
    exited.then(() => fail(new Error(server.output)), fail);
  });
  const kill = (signal) => child.kill(signal) && exited;
  return Object.assign(server, {
    url: server.output.match(/http:\S+/)[0],
    kill,
    close: () => kill("SIGTERM"),
  });
}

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
