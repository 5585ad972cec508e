import { randomBytes } from "node:crypto";

/** A random id that is safe in URLs, file names and command lines, and says nothing about its row. */
export function newId(): string {
  return randomBytes(10).toString("hex");
}
