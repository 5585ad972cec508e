import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { findPostgres } from "../../scripts/system-packages.js";
import { freePort } from "./loopback.ts";

const NOBODY = 65_534;

export async function query(url, text) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return client.query(text).finally(() => client.end());
}

/** A cluster of its own on a free loopback port. PostgreSQL will not run as root. */
export async function startPostgres({ isDurable = false } = {}) {
  const folder = mkdtempSync("/tmp/se-arena-postgres-");
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const options = { ...user, cwd: folder, env: { LC_ALL: "C" } };
  execFileSync(
    join(findPostgres(), "initdb"),
    ["-D", "data", "-U", "arena", "-A", "trust", "-E", "UTF8", "--no-sync"],
    options,
  );

  const port = await freePort();
  const url = `postgres://arena@127.0.0.1:${port}`;
  const settings = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=400",
    `fsync=${isDurable}`,
  ];
  let server;
  async function start() {
    server = spawn(
      join(findPostgres(), "postgres"),
      ["-D", "data", "-p", port, ...settings.flatMap((setting) => ["-c", setting])],
      { ...options, stdio: "ignore" },
    );
    while (!(await query(`${url}/postgres`, "select 1").catch(() => null))) {
      if (server.exitCode !== null) throw new Error("PostgreSQL did not start.");
      await sleep(50);
    }
  }
  /** An immediate shutdown, after which PostgreSQL recovers as from a crash. */
  const stop = () => server.kill("SIGQUIT") && once(server, "exit");

  await start();
  return {
    url,
    start,
    stop,
    async close() {
      await stop();
      rmSync(folder, { recursive: true });
    },
  };
}

/** The same database for the same key, made on first use. */
export async function databaseIn(clusterUrl, key = crypto.randomUUID()) {
  const name = `arena_${createHash("sha256").update(key).digest("hex").slice(0, 16)}`;
  const { rowCount } = await query(
    `${clusterUrl}/postgres`,
    `select 1 from pg_database where datname = '${name}'`,
  );
  if (rowCount === 0) await query(`${clusterUrl}/postgres`, `create database ${name} template template0`);
  return `${clusterUrl}/${name}`;
}

/** In the "postgres" project, a database for a data folder. Elsewhere nothing, which means SQLite. */
export const databaseFor = async (data) =>
  process.env.TEST_STORE === "postgres" ? databaseIn(process.env.TEST_POSTGRES, data) : undefined;

/** Vitest calls this once, before all test files. */
export async function setup() {
  const cluster = await startPostgres();
  process.env.TEST_POSTGRES = cluster.url;
  return cluster.close;
}
