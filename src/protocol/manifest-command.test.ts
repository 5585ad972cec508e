import { expect, test } from "vitest";
import { splitArguments } from "./manifest-command.ts";

test.each([
  ["--yes  --model x", ["--yes", "--model", "x"]],
  [`--say "two words" 'and "more"' a\\ b ""`, ["--say", "two words", 'and "more"', "a b", ""]],
  [`$HOME "$HOME" '$HOME' $(id) \`id\``, ["$HOME", "$HOME", "$HOME", "$(id)", "`id`"]],
  [
    "a;b | c > d && e #f *.ts Bash(git:*)",
    ["a;b", "|", "c", ">", "d", "&&", "e", "#f", "*.ts", "Bash(git:*)"],
  ],
])("splits %s at spaces and quotes only", (text, words) => {
  expect(splitArguments(text)).toEqual(words);
});
