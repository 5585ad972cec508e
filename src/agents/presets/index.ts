import { ArenaError } from "../../protocol/arena-error.ts";
import type { Preset } from "../driver.ts";
import { builtIn } from "./built-in.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { qwen } from "./qwen.ts";

export const PRESETS: Preset[] = [builtIn, claude, codex, gemini, qwen, opencode, pi];

/** A preset by its name, or by its title as people may write it, such as `claude-code`. */
export function findPreset(name: string): Preset | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/[\s_-]/g, "");
  return PRESETS.find((known) => [known.name, known.title].map(plain).includes(plain(name)));
}

export function getPreset(name: string): Preset {
  const preset = findPreset(name);
  if (preset) return preset;
  const known = PRESETS.map((each) => each.name).join(", ");
  throw new ArenaError(400, "unknown_preset", `There is no preset "${name}". Choose from: ${known}.`);
}
