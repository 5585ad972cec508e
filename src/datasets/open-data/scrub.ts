// Takes secrets and e-mail addresses out of text that is about to be published. Line breaks stay, so a patch
// keeps its shape.

import { lintSource } from "@secretlint/core";
import { creator as recommended } from "@secretlint/secretlint-rule-preset-recommend";
import { SECRETS } from "../../repos/context/file-kinds.ts";

const SECRET = "[secret]";
/** The end of a name that says its value is secret: `DB_PASSWORD`, but not `token_type`. */
const NAME = String.raw`(?:pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|(?:api|access|private|secret|account|auth|ai|signing)[_-]?key)\d?`;
const QUOTE = String.raw`\\?["'\x60]`;
const ASSIGNS = String.raw`(?:${QUOTE}\]?)?(?:(?::\s?\w{3,8})?\s{0,8}(?::=|=>|=)|:|(?<=["']),)\s{0,8}`;
const BARE = String.raw`(?![$<{\[=>])[^\s"'\x60(),;]`;

/** In each, the first group stays and the rest goes. */
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)(?:(?:[\s+-]|\\n){1,12}(?:[\w+/=]{4,}|[\w-]+: .*)(?=[\s\\"']|$))+/g,
  new RegExp(
    String.raw`(${NAME}${ASSIGNS}${QUOTE})(?![$<) ,+^~]|\{\{)[^"'\x60\n\\]{4,500}(?=${QUOTE})`,
    "gi",
  ),
  // Unquoted, a word with no digit is more likely a variable or a type, unless the line reads like a settings file's.
  new RegExp(
    String.raw`(${NAME}(?: ?= ?|: |>| is | |\s+value: "?))(?=[^\s"'(]{0,80}\d)(?=[^\s"'(]{0,80}[a-z])${BARE}[^\s"'\x60(),;<\[]{5,500}(?![^\s"'\x60,;<])`,
    "gi",
  ),
  new RegExp(
    String.raw`((?:(?:PASSWORD|PASSWD|_PASS|SECRET|TOKEN|_KEY)(?:=|: )|\.password=|--password[= ]|<password>))${BARE}[^\s"'\x60(),;<]{3,500}(?![^\s"',;<])`,
    "g",
  ),
  /(\b(?:Bearer|Basic|Authorization: [tT]oken) )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{16,4000}/g,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /(\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[\w.@-]{1,100}:)(?!\$)[^\s"']{1,200}/g,
  /()\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,2000}/g,
  /()\b(?:sea_[0-9a-f]{48}|sk-(?=[\w-]{0,60}\d)[\w-]{16,300})/g,
  new RegExp(`()(?!-----)(?:${SECRETS.source})`, "g"),
];
/** Not `git@host:path`, `icon@2x.png` or `a@b.sum()`, which name no person. */
const EMAIL =
  /(?<![\p{L}\d._%])(?!git@)[\p{L}\d][\p{L}\d._%+-]{0,63}@(?:[\p{L}\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|svg|webp|service)\b)\p{L}{2,24}(?![\p{L}(])/gu;

/** A patch's lines keep their first character. */
const blank = (text: string) =>
  text
    .split("\n")
    .map((line, index) => (index === 0 ? SECRET : (line.match(/^[-+ ]/)?.[0] ?? "")))
    .join("\n");

const CONFIG = {
  // Without this rule switched off, a comment in the text could switch off the others.
  rules: [
    {
      id: "recommended",
      rule: recommended,
      rules: [{ id: "@secretlint/secretlint-rule-filter-comments", disabled: true }],
    },
  ],
};

async function withoutKnownFormats(text: string): Promise<string> {
  const { messages } = await lintSource({
    source: { filePath: "text.txt", content: text, contentType: "text" },
    options: { config: CONFIG, noPhysicFilePath: true },
  });
  let clean = "";
  let done = 0;
  for (const [start, reported] of messages
    .map(({ range }) => range)
    .sort((one, other) => one[0] - other[0])) {
    // Some rules report a range that ends in the middle of the secret.
    const end = reported + (text.slice(reported, reported + 500).match(/^[\w+/=-]*/)?.[0].length ?? 0);
    if (end <= done || text.slice(start, end).includes(SECRET)) continue;
    const from = Math.max(start, done);
    clean += text.slice(done, from) + blank(text.slice(from, end));
    done = end;
  }
  return clean + text.slice(done);
}

export async function scrub(text: string): Promise<string> {
  if (text === "") return text;
  let clean = text;
  for (const pattern of PATTERNS)
    clean = clean.replace(pattern, (all, kept: string) => kept + blank(all.slice(kept.length)));
  clean = await withoutKnownFormats(clean);
  return clean.includes("@") ? clean.replace(EMAIL, "[email]") : clean;
}

/** Scrubs every string in a JSON value. */
export async function scrubAll(value: unknown): Promise<unknown> {
  if (typeof value === "string") return scrub(value);
  if (Array.isArray(value)) return Promise.all(value.map(scrubAll));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    await Promise.all(Object.entries(value).map(async ([key, part]) => [key, await scrubAll(part)])),
  );
}
