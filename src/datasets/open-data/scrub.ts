// Takes secrets and e-mail addresses out of text that is about to be published. Line breaks stay, so a patch
// keeps its shape.

import { lintSource } from "@secretlint/core";
import { creator as recommended } from "@secretlint/secretlint-rule-preset-recommend";
import { SECRETS } from "../../repos/context/file-kinds.ts";

const SECRET = "[secret]";
const SECRET_NAME = String.raw`(?:pass(?:word|wd|phrase)|pwd|secret|token(?!s|iz)|api[_-]?key|access[_-]?key|private[_-]?key|credentials?)[\w-]{0,30}`;

/** In each, the first group stays and the rest goes. These are what secretlint lets through. */
const PATTERNS = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)[\s\S]{0,10000}?(?=-----END|$)/g,
  new RegExp(
    String.raw`(${SECRET_NAME}\\?["']?\s{0,8}(?::=|=>|[:=])\s{0,8}\\?["'\`])(?!\$|\{\{|<)[^"'\`\n\\]{4,500}(?=\\?["'\`])`,
    "gi",
  ),
  // Unquoted, as in a `.env` or YAML file. A word with no digit is more likely a variable or a type.
  new RegExp(
    String.raw`(${SECRET_NAME}(?:=|: | is ))(?=[^\s"'(]{0,80}\d)(?![$<{\[])[^\s"'(),;]{6,500}(?![^\s"',;])`,
    "gi",
  ),
  /((?:PASSWORD|PASSWD|SECRET|TOKEN(?!S)|API_KEY)\w{0,30}=)(?![$<{["'])[^\s"'(),;]{4,500}(?![^\s"',;])/g,
  /(\b(?:Bearer|Basic) )(?=[\w.~+/-]{0,80}\d)[\w.~+/=-]{16,4000}/g,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  /()\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,2000}/g,
  /()\b(?:sea_[0-9a-f]{48}|sk-(?=[\w-]{0,60}\d)[\w-]{16,300})/g,
  new RegExp(`()(?!-----)(?:${SECRETS.source})`, "g"),
];
/** Not `git@host:path`, which names no person. */
const EMAIL =
  /(?<![\p{L}\d._%])(?!git@)[\p{L}\d][\p{L}\d._%+-]{0,63}@(?:[\p{L}\d-]{1,63}\.){1,8}\p{L}{2,24}/gu;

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

export async function scrub(text: string): Promise<string> {
  if (text === "") return text;
  const { messages } = await lintSource({
    source: { filePath: "text.txt", content: text, contentType: "text" },
    options: { config: CONFIG, noPhysicFilePath: true },
  });
  let clean = "";
  let done = 0;
  for (const [start, end] of messages.map(({ range }) => range).sort((one, other) => one[0] - other[0])) {
    if (end <= done) continue;
    const from = Math.max(start, done);
    clean += text.slice(done, from) + blank(text.slice(from, end));
    done = end;
  }
  clean += text.slice(done);

  for (const pattern of PATTERNS)
    clean = clean.replace(pattern, (all, kept: string) => kept + blank(all.slice(kept.length)));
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
