import dark from "@shikijs/themes/github-dark-default";
import light from "@shikijs/themes/github-light-high-contrast";
import { createHighlighterCoreSync } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import { GRAMMARS, languageFor } from "./languages.ts";

export interface Token {
  text: string;
  color: string;
}
export interface Request {
  id: number;
  code: string;
  language: string;
}
export interface Reply {
  id: number;
  lines: Token[][];
}

const highlighter = createHighlighterCoreSync({
  themes: [light, dark],
  langs: [],
  engine: createJavaScriptRegexEngine({ forgiving: true }),
});

async function highlight({ code, language }: Request): Promise<Token[][]> {
  const lang = languageFor(language);
  if (!lang) return [];
  await highlighter.loadLanguage(GRAMMARS[lang]());
  const themes = { light: "github-light-high-contrast", dark: "github-dark-default" };
  return highlighter.codeToTokensWithThemes(code, { lang, themes, tokenizeMaxLineLength: 2000 }).map((line) =>
    line.map(({ content, variants }) => ({
      text: content,
      color: `light-dark(${variants.light?.color}, ${variants.dark?.color})`,
    })),
  );
}

addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  // Code that cannot be highlighted stays plain.
  const reply: Reply = { id: data.id, lines: await highlight(data).catch(() => []) };
  postMessage(reply);
});
