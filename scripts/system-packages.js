import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline/promises";

/** How each package manager installs, and what it calls the things that the arena may need. */
const MANAGERS = [
  {
    program: "apt-get",
    commands: [["update"], ["install", "-y", "--no-install-recommends"]],
    names: {
      compiler: ["g++", "make", "python3"],
      venv: ["python3", "python3-venv"],
      chromium: ["chromium", "fonts-liberation"],
    },
  },
  {
    program: "dnf",
    commands: [["install", "-y"]],
    names: { compiler: ["gcc-c++", "make", "python3"], venv: ["python3"], postgresql: ["postgresql-server"] },
  },
  {
    program: "zypper",
    commands: [["--non-interactive", "install"]],
    names: { compiler: ["gcc-c++", "make", "python3"], venv: ["python3"], postgresql: ["postgresql-server"] },
  },
  {
    program: "pacman",
    commands: [["-S", "--needed", "--noconfirm"]],
    names: { compiler: ["gcc", "make", "python"], venv: ["python"] },
  },
  {
    program: "apk",
    commands: [["add"]],
    names: {
      compiler: ["g++", "make", "python3"],
      venv: ["python3"],
      bubblewrap: ["bubblewrap", "bash", "coreutils", "util-linux"],
    },
  },
];

/** The path of the first of these programs that is on PATH. */
export function findOnPath(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export function findChromium() {
  return process.env.CHROMIUM ?? findOnPath("chromium", "chromium-browser", "google-chrome");
}

/** The folder of PostgreSQL's server programs, which Debian keeps off PATH. */
export function findPostgres() {
  const root = "/usr/lib/postgresql";
  const versions = existsSync(root) ? readdirSync(root).sort((one, other) => other - one) : [];
  const initdb = [...versions.map((version) => join(root, version, "bin/initdb")), findOnPath("initdb")].find(
    (path) => path && existsSync(path),
  );
  return initdb && dirname(realpathSync(initdb));
}

async function agrees(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Installs what is needed with the system's package manager, asking before sudo. Returns whether it did. */
export async function installSystemPackages(needs) {
  const manager = MANAGERS.find(({ program }) => findOnPath(program));
  if (!manager) {
    console.error(`Found no package manager to install ${needs.join(", ")} with.`);
    return false;
  }

  const packages = needs.flatMap((need) => manager.names[need] ?? [need]);
  const commands = manager.commands.map((args) => [manager.program, ...args]);
  commands.at(-1).push(...packages);
  const isRoot = process.getuid() === 0;
  const shown = commands.map((command) => [...(isRoot ? [] : ["sudo"]), ...command].join(" ")).join(" && ");

  console.error(`These system packages are missing: ${packages.join(", ")}.`);
  if (!isRoot && !(findOnPath("sudo") && (await agrees(`Run \`${shown}\`?`)))) {
    console.error(`Not installed. To do it yourself: ${shown}`);
    return false;
  }
  console.error(`Running: ${shown}`);
  // A failed refresh of the package lists need not stop the install, so only the last result counts.
  const results = commands.map((command) => {
    const [program, ...args] = isRoot ? command : ["sudo", ...command];
    return spawnSync(program, args, {
      stdio: ["inherit", 2, 2],
      env: { DEBIAN_FRONTEND: "noninteractive", ...process.env },
    });
  });
  return results.at(-1).status === 0;
}
