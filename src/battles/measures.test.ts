import { expect, test } from "vitest";
import { styleOf } from "./measures.ts";

test("style counts Markdown in prose, and not in code", () => {
  const text = "# Title\n- one\n2. **two**\n```sh\n# comment\n- **x**\n```\n## End";
  expect(styleOf("chat", [text], [])).toEqual({
    length: text.length,
    headers: 2,
    listItems: 2,
    boldSpans: 1,
  });
  expect(styleOf("agent", ["Done", "Too"], [{ additions: 3, deletions: 1 }])).toEqual({
    linesChanged: 4,
    messageLength: 7,
  });
});
