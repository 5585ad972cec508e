import { mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { type CommandOptions, runCommand } from "./host-command.ts";

/** Git with none of the host's own settings, helpers or prompts. */
export const GIT_ENV = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_TERMINAL_PROMPT: "0",
  GIT_LITERAL_PATHSPECS: "1",
};

/** Overrides any `.gitattributes`, so that a file is its bytes and no attribute can hide a change. */
export const RAW_ATTRIBUTES = "* -text -filter -ident !diff !eol !working-tree-encoding\n";

/** Runs git on the host. Never point it at a folder that a sandbox has had. */
export function git(args: string[], options: CommandOptions = {}): Promise<Buffer> {
  return runCommand(["git", ...args], { ...options, env: { ...GIT_ENV, ...options.env } });
}

export async function gitText(args: string[], options?: CommandOptions): Promise<string> {
  return (await git(args, options)).toString().trim();
}

/** Makes a bare repository with no hooks, which never converts a file. */
export async function initBare(path: string): Promise<void> {
  await git(["init", "--quiet", "--bare", "--template=", "--initial-branch=main", path]);
  await mkdir(join(path, "info"), { recursive: true });
  await writeFile(join(path, "info/attributes"), RAW_ATTRIBUTES);
}
