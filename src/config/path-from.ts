import { homedir } from "node:os";
import { dirname, resolve } from "node:path";

/** A path that is written in a file: relative to that file, or to the home folder after a `~`. */
export function pathFrom(file: string, path: string): string {
  return resolve(dirname(file), path.replace(/^~(?=\/|$)/, homedir()));
}
