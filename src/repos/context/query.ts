import type { RepositoryFile } from "./read-git.ts";

const MAX_WORDS = 24;
const MAX_SYMBOLS = 12;
/** A name that fits more files than this, such as `index.ts`, points to none of them. */
const MAX_NAMESAKES = 3;

const STOP_WORDS = new Set(
  `a about after all also an and any are as at be because been before being but by can code could did do does doing done for from
  get gets got had happen happens has have here how i if in into is it its just like me more my need no not of off on one only or our
  out please repo repository should so some than that the their them then there these they this to two up us use used uses using
  want was we were what when where which while who why will with work works would you your http https www com`.split(
    /\s+/,
  ),
);

export interface Query {
  words: string[];
  /** Names written as in code. */
  symbols: string[];
  /** Files that the text names, with the line if it gives one, as a stack trace does. */
  named: { file: RepositoryFile; line: number | null }[];
}

/** Puts spaces into `camelCase` and `snake_case`, so that a question's plain words match the names in code. */
export function splitNames(text: string): string {
  return text.replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4").replaceAll("_", " ");
}

function namedFiles(text: string, files: RepositoryFile[]): Query["named"] {
  const byName = new Map<string, RepositoryFile[]>();
  for (const file of files) {
    const name = file.path.slice(file.path.lastIndexOf("/") + 1);
    byName
      .set(name, byName.get(name) ?? [])
      .get(name)
      ?.push(file);
  }

  return text.split(/[^\w@./\\:-]+/).flatMap((token) => {
    const [, written = "", line] =
      token.replaceAll("\\", "/").match(/^(?:\w+:(?=\/))?([^:]*?)\.*(?::(\d+).*|:.*)?$/) ?? [];
    const segments = written.split("/");
    const namesakes = /[./]|file$/.test(written) ? (byName.get(segments.at(-1) ?? "") ?? []) : [];
    // Of several files with that name, those whose folders match the most of what was written.
    const sharedEnd = ({ path }: RepositoryFile) => {
      const firstOther = path
        .split("/")
        .reverse()
        .findIndex((segment, index) => segment !== segments.at(-1 - index));
      return firstOther < 0 ? Infinity : firstOther;
    };
    const best = Math.max(...namesakes.map(sharedEnd));
    const closest = namesakes.filter((file) => sharedEnd(file) === best);
    return closest.length <= MAX_NAMESAKES
      ? closest.map((file) => ({ file, line: line ? Number(line) : null }))
      : [];
  });
}

/** What to look for. The question comes first in `text`, so its words win where there are too many. */
export function toQuery(text: string, files: RepositoryFile[]): Query {
  const plain = text
    .split(/\s+/)
    .filter((token) => token.length <= 300)
    .join(" ");
  const words = (
    splitNames(plain)
      .toLowerCase()
      .match(/[\p{L}\p{N}]{2,40}/gu) ?? []
  ).filter((word) => !STOP_WORDS.has(word) && !/^\d+$/.test(word));
  const inCode = [...plain.matchAll(/`([A-Za-z_]\w{2,80})(?:\(\))?`|\b([A-Za-z_]\w{2,80})(\(|\b)/g)];
  const symbols = inCode.flatMap(
    ([, quoted, bare = "", call]) => quoted ?? (call || /[a-z][A-Z]|[^_]_[^_]/.test(bare) ? bare : []),
  );
  return {
    words: [...new Set(words)].slice(0, MAX_WORDS),
    symbols: [...new Set(symbols)].slice(0, MAX_SYMBOLS),
    named: namedFiles(plain, files),
  };
}
