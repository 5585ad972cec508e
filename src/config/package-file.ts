import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The path of a file that ships with the package. It is the same from the source and from the build. */
export function packageFile(...parts: string[]): string {
  const manifest = createRequire(import.meta.url).resolve("se-arena/package.json");
  return join(dirname(manifest), ...parts);
}

export function packageVersion(): string {
  return createRequire(import.meta.url)("se-arena/package.json").version;
}
