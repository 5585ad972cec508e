#!/usr/bin/env node
// Each command is loaded only when it runs, so that `rank` does not wait for the server's libraries.

import { Command, InvalidArgumentError, Option } from "commander";
import { packageVersion } from "../config/package-file.ts";
import { ArenaError, hasCode } from "../protocol/arena-error.ts";
import { ARENAS, ROLES } from "../protocol/vocabulary.ts";

function parsePort(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) {
    throw new InvalidArgumentError("A port is a number from 0 to 65535.");
  }
  return Number(text);
}

function withStore(command: Command): Command {
  return command
    .option("--config <file>", "the config file (default: arena.yaml, if there is one)")
    .option("--data <dir>", "the folder for the store, agents and caches", "data");
}

const program = new Command("se-arena")
  .description("Compare chat models and coding agents blind, on real software tasks.")
  .version(packageVersion());

withStore(program.command("serve"))
  .description("run the arena")
  .option("--host <host>", "the address to listen on", "127.0.0.1")
  .option("--port <port>", "the port to listen on", parsePort, 7860)
  .action(async (options) => (await import("./serve.ts")).serve(options));

withStore(program.command("token"))
  .description("print an API token, creating the account if need be")
  .argument("<email>")
  .addOption(new Option("--role <role>", "the role of a new account").choices(ROLES))
  .action(async (email, options) => (await import("./token.ts")).token(email, options));

program
  .command("rank")
  .description("rank a vote file")
  .argument("<file>", "CSV, TSV, JSON Lines, JSON, Parquet, or a folder of JSON files")
  .option("--json", "print every column as JSON")
  .option("--controlled", "take out the pull of the side shown first")
  .addOption(
    new Option("--arena <arena>", "which to rank, if the file has an `arena` column with both").choices(
      ARENAS,
    ),
  )
  .action(async (file, options) => (await import("./rank.ts")).rank(file, options));

withStore(program.command("import"))
  .description("add outside votes to a leaderboard")
  .argument("<file>", "a file that `rank` can read")
  .addOption(
    new Option("--arena <arena>", "the leaderboard to add them to").choices(ARENAS).makeOptionMandatory(),
  )
  .action(async (file, options) => (await import("./import.ts")).importFile(file, options));

withStore(program.command("export"))
  .description("write the open data set: votes, conversations, patches and a data card")
  .argument("[dir]")
  .option("--to-hub <repo>", "also upload it as a Hugging Face data set, OWNER/NAME")
  .addOption(new Option("--arena <arena>", "only one arena's battles").choices(ARENAS))
  .action(async (dir, options) => (await import("./export.ts")).exportData(dir, options));

const agents = program.command("agents").description("install, import and export agents");

withStore(agents.command("install"))
  .description("install agent CLIs into the data folder, at their pinned versions")
  .argument("[preset...]", "default: the presets that the config uses or, if it uses none, all")
  .action(async (presets, options) => (await import("./agents.ts")).install(presets, options));

withStore(agents.command("import"))
  .description("add SWE-Agent-Arena agent files as pending contestants")
  .argument("<path...>", "files named `Organization: Name.json`, or folders of them")
  .action(async (paths, options) => (await import("./agents.ts")).importFiles(paths, options));

withStore(agents.command("export"))
  .description("write each manifest as a SWE-Agent-Arena agent file")
  .argument("<dir>")
  .action(async (dir, options) => (await import("./agents.ts")).exportFiles(dir, options));

withStore(program.command("doctor"))
  .description("check the sandbox, git, providers and agents, and say how to mend each")
  .action(async (options) => (await import("./doctor.ts")).doctor(options));

// As in `se-arena rank votes.csv | head`.
process.stdout.on("error", (error) => {
  if (!hasCode(error, "EPIPE")) throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  // A system call's error names its file and cause. Anything else is a fault of ours, and keeps its stack.
  const isExplained = error instanceof ArenaError || (error instanceof Error && "syscall" in error);
  console.error(isExplained ? error.message : error);
  process.exitCode = 1;
}
