import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openArena, openChatArena } from "./helpers/arena.ts";
import { cli, withConfig } from "./helpers/cli.ts";
import { temporaryFolder } from "./helpers/files.ts";
import { databaseIn } from "./helpers/postgres.ts";

const FIXTURE = resolve(import.meta.dirname, "fixtures/0.1.0");
const linesOf = (file) =>
  String(gunzipSync(readFileSync(file)))
    .split("\n")
    .sort();

test("a whole arena moves from SQLite to PostgreSQL and back, and a secret that does not match is named", async () => {
  const env = { SE_ARENA_SECRET: JSON.parse(readFileSync(join(FIXTURE, "expected.json"), "utf8")).secret };
  const database = await databaseIn(process.env.TEST_POSTGRES);
  const [first, onPostgres, last] = [withConfig({}), withConfig({ database }), withConfig({})];
  let file = join(FIXTURE, "backup.gz");
  for (const cwd of [first, onPostgres, last]) {
    expect(await cli(["restore", file], { cwd, env })).toMatchObject({ code: 0, stderr: "" });
    file = join(cwd, "backup");
    await cli(["backup", file], { cwd, env });
  }
  expect(linesOf(file)).toEqual(linesOf(join(first, "backup")));
  expect(await cli(["restore", file], { cwd: temporaryFolder() })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("secret here does not match"),
  });

  // New rows must not collide with the ids that were restored.
  const voter = await (await openArena({ database }, { env })).signIn();
  expect((await voter.reveal((await voter.battle({ arena: "agent" })).id)).counted).toBe(true);
});

test("a backup of an arena in use holds every vote acknowledged before it", async () => {
  const { arena, voter } = await openChatArena({ limits: { battlesPerDay: 10_000 } });
  const play = async () => voter.reveal((await voter.battle()).id);
  await play();
  const cwd = temporaryFolder();
  let isDone = false;
  const backup = cli(["backup", "file", "--data", arena.data], { cwd }).finally(() => (isDone = true));
  while (!isDone) await play();
  expect((await backup).code).toBe(0);

  expect((await cli(["restore", "file"], { cwd })).code).toBe(0);
  const copy = await openArena({}, { data: join(cwd, "data") });
  const revealed = await copy.db.selectFrom("battles").select("id").where("state", "=", "revealed").execute();
  expect(revealed.length).toBeGreaterThan(0);
  expect((await copy.anyone.get("/leaderboard")).votes).toBe(revealed.length);
});
