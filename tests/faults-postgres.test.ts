import { test } from "vitest";
import { closeLater } from "./helpers/arena.ts";
import { serve, signIn, withConfig, work } from "./helpers/cli.ts";
import { playThroughFaults, slowContestants } from "./helpers/faults.ts";
import { databaseIn, startPostgres } from "./helpers/postgres.ts";
import { seeded } from "./helpers/simulation.ts";

test("two servers and two workers lose nothing in 200 battles, while they are killed and PostgreSQL restarts", {
  timeout: 900_000,
}, async () => {
  const postgres = closeLater(await startPostgres());
  const { config, marker } = await slowContestants();
  const database = await databaseIn(postgres.url);
  const env = { SE_ARENA_SECRET: "made-up-secret-".repeat(3) };

  /** Each has a folder of its own. */
  async function machine(start) {
    const cwd = withConfig({ ...config, database });
    const running = { cwd, ...(await start(cwd)) };
    running.crash = async () => {
      await running.kill("SIGKILL");
      Object.assign(running, await start(cwd));
    };
    closeLater({ close: () => running.close() });
    return running;
  }
  const servers = await Promise.all(
    [1, 2].map(() => machine((cwd) => serve(cwd, { args: ["--no-worker"], env }))),
  );
  const workers = await Promise.all([1, 2].map(() => machine((cwd) => work(cwd, { env }))));
  const { token } = await signIn(servers[0].cwd, servers[0]);

  const random = seeded(1);
  const each = [...servers, ...workers]
    .map(({ crash }) => crash)
    .concat(() => postgres.stop().then(postgres.start));
  const faults = [...each, ...each].map((fault) => [random(), fault]).sort(([one], [other]) => one - other);
  await playThroughFaults({ servers, token, marker, random, faults: faults.map(([, fault]) => fault) });
});
