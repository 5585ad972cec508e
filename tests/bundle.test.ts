import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";

test("every part of the bundle loads, also those that only one command or setting needs", () => {
  const folder = new URL("../dist/chunks/", import.meta.url);
  const chunks = readdirSync(folder).map((name) => new URL(name, folder).href);
  const script = "for (const chunk of process.argv.slice(1)) await import(chunk); console.log('Loaded')";
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script, ...chunks]);
  expect(chunks).not.toEqual([]);
  expect(String(output)).toBe("Loaded\n");
});
