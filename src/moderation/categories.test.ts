import { expect, test } from "vitest";
import { categoryOf } from "./categories.ts";

test.each([
  ["Why does this crash with a null pointer exception?", "debugging"],
  ["Why does pageCount lose a page?", "debugging"],
  ["Write unit tests for the parser", "testing"],
  ["Review this pull request", "review"],
  ["How does the scheduler work?", "explanation"],
  ["Add a dark mode", "implementation"],
  ["A snake game in Rust", "implementation"],
])("%s is %s", (prompt, category) => {
  expect(categoryOf(prompt)).toBe(category);
});
