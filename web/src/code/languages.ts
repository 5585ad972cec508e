/** Each grammar is fetched when it is first needed. All of shiki's together would be 21 MB. */
export const GRAMMARS = {
  c: () => import("@shikijs/langs/c"),
  cpp: () => import("@shikijs/langs/cpp"),
  csharp: () => import("@shikijs/langs/csharp"),
  css: () => import("@shikijs/langs/css"),
  diff: () => import("@shikijs/langs/diff"),
  docker: () => import("@shikijs/langs/docker"),
  go: () => import("@shikijs/langs/go"),
  html: () => import("@shikijs/langs/html"),
  java: () => import("@shikijs/langs/java"),
  json: () => import("@shikijs/langs/json"),
  kotlin: () => import("@shikijs/langs/kotlin"),
  make: () => import("@shikijs/langs/make"),
  markdown: () => import("@shikijs/langs/markdown"),
  php: () => import("@shikijs/langs/php"),
  python: () => import("@shikijs/langs/python"),
  ruby: () => import("@shikijs/langs/ruby"),
  rust: () => import("@shikijs/langs/rust"),
  shellscript: () => import("@shikijs/langs/shellscript"),
  sql: () => import("@shikijs/langs/sql"),
  swift: () => import("@shikijs/langs/swift"),
  toml: () => import("@shikijs/langs/toml"),
  tsx: () => import("@shikijs/langs/tsx"),
  typescript: () => import("@shikijs/langs/typescript"),
  xml: () => import("@shikijs/langs/xml"),
  yaml: () => import("@shikijs/langs/yaml"),
};
export type Language = keyof typeof GRAMMARS;

/** What else a code fence or a file's ending may call each language. */
const ALIASES: Partial<Record<Language, string[]>> = {
  c: ["h"],
  cpp: ["c++", "cc", "cxx", "hpp"],
  csharp: ["cs", "c#"],
  diff: ["patch"],
  docker: ["dockerfile"],
  go: ["golang"],
  html: ["vue", "svelte"],
  json: ["jsonc", "jsonl"],
  kotlin: ["kt", "kts"],
  make: ["makefile", "mk"],
  markdown: ["md"],
  python: ["py", "pyi"],
  ruby: ["rb"],
  rust: ["rs"],
  shellscript: ["sh", "bash", "zsh", "shell", "console"],
  tsx: ["js", "javascript", "jsx", "mjs", "cjs"],
  typescript: ["ts", "mts", "cts"],
  xml: ["svg"],
  yaml: ["yml"],
};

const isLanguage = (name: string): name is Language => Object.hasOwn(GRAMMARS, name);

export function languageFor(name: string): Language | undefined {
  const wanted = name.toLowerCase();
  return Object.keys(GRAMMARS)
    .filter(isLanguage)
    .find((language) => language === wanted || ALIASES[language]?.includes(wanted));
}
