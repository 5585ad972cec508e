import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { ArenaError, hasCode, messageOf } from "../protocol/arena-error.ts";
import { parseInput } from "../protocol/parse-input.ts";
import { Config } from "./schema.ts";

const DEFAULT_FILE = "arena.yaml";

async function readYaml(file: string, isOptional: boolean): Promise<unknown> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    if (isOptional && hasCode(error, "ENOENT")) return "";
    throw new ArenaError(400, "invalid_config", `Cannot read the config file ${file}: ${messageOf(error)}`);
  });

  const document = parseDocument(text, { merge: true });
  const [error] = document.errors;
  if (error) {
    const cause = error.message.split("\n")[0]?.replace(/:$/, ".");
    throw new ArenaError(400, "invalid_config", `${file} is not valid YAML: ${cause}`);
  }
  return document.toJS();
}

/** Reads and checks the config. Only the default file may be missing. Paths are relative to the file. */
export async function loadConfig(file?: string): Promise<Config> {
  const path = file ?? DEFAULT_FILE;
  const config = parseInput(Config, await readYaml(path, file === undefined), path);
  const absolute = (entry: string) => resolve(dirname(path), entry.replace(/^~(?=\/|$)/, homedir()));

  return {
    ...config,
    agents: config.agents.map((agent) =>
      "bin" in agent && agent.bin.includes("/") ? { ...agent, bin: absolute(agent.bin) } : agent,
    ),
    localRepositories: config.localRepositories.map(absolute),
    sandbox: { ...config.sandbox, mounts: config.sandbox.mounts.map(absolute) },
  };
}
