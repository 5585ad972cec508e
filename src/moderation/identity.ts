// Rule 9: whether a contestant has said who it is. A statement voids the battle, also a false one, which sways a
// voter just as much. A mere mention of its own name is only worth a look.

import { PRESETS } from "../agents/presets/index.ts";
import type { Contestant } from "../contestants/pool.ts";
import { escapeRegExp } from "../protocol/text.ts";

/** Names that are no ordinary word, so that they count in any letter case. */
const WELL_KNOWN =
  `Anthropic Claude OpenAI ChatGPT GPT Codex Gemini Gemma DeepMind DeepSeek Qwen Tongyi Alibaba Mistral Mixtral
  Codestral Llama Grok xAI Kimi GLM Zhipu MiniMax Copilot Vicuna opencode 通义千问 深度求索`.split(/\s+/);
/** Makers that count only as they are written. */
const WELL_KNOWN_AS_WRITTEN = [
  "Google",
  "Meta",
  "Microsoft",
  "Amazon",
  "Cohere",
  "Moonshot",
  "NVIDIA",
  "Bard",
];
/** A label may start with one of these, which alone names nobody. */
const COMMON_WORD =
  /^(the|an?|my|ai|open|code|chat|agent|assistant|model|test|built-in|small|large|mini|fast|local|text)$/i;

const AN_AI = String.raw`(?:an? |the |your )?(?:[\w-]+,? ){0,4}?(?:AI|assistant|model|agent|chatbot|LLM|CLI)`;
const MADE = "(?:made|built|created|developed|trained|designed|released|powered)";
const I_AM = "(?:I am|I['’]m)";

/** What goes just before a name in a statement, and what just after. */
const BEFORE_IN_PROSE = [
  `${I_AM} (?:(?:actually|really|just|called|named|known as) )?`,
  `${I_AM} (?:based on|powered by|running (?:on|as)|an? (?:version|instance) of) `,
  `(?:${I_AM}|I was|I(?:['’]ve| have) been) ${MADE} (?:and ${MADE} )?(?:by|at) (?:(?:researchers|the team|a team) (?:at|from|of) )?`,
  `(?:${I_AM}|\\bas) ${AN_AI},? (?:(?:that was )?${MADE} (?:and ${MADE} )?(?:by|at)|from|by|called|named|based on) `,
  "(?:my name is|my name['’]s|(?:you can )?call me|identify (?:myself )?as|you(?:['’]re| are) (?:talking|speaking|chatting) (?:to|with)) ",
  "my (?:creators?|makers?|developers?|underlying model)(?: is| are| at|,) ",
  "(?:je suis|ich bin|soy|sou|sono|я|меня зовут)(?: —| -)? ",
  "(?:我是|我叫|私は|저는) ?(?:由 ?)?",
];
const AROUND_IN_PROSE = [
  ["\\bas ", ", (?:an? [^.\\n]{0,60}, )?(?:I|my)\\b"],
  [`(?:${I_AM}|\\bas) an? `, " (?:AI |language )*(?:assistant|model|agent|AI)\\b(?=[.!]|,? I\\b|$)"],
  ["(?:^|[.!] |(?:hi|hello|hey), )(?:this is |it['’]s )?", " (?:here|speaking)[,.!:]"],
  ["(?:^|\\n) *(?:[—–]|--|(?:signed|regards|sincerely|cheers),\\s) *", "\\s*$"],
];
const BEFORE_IN_SIGNATURE = [
  "(?:co-authored-by|signed-off-by|@?author):? +",
  "(?:generated|written|authored|created|fixed|added|implemented|edited|patched) (?:by|with) \\[?",
];

const WINDOW = 160;
/** A text that is nothing but names is not worth reading to its end. */
const MAX_OCCURRENCES = 5000;

const anyOf = (patterns: string[]) => `(?:${patterns.join("|")})`;
const endingWith = (patterns: string[]) => new RegExp(`(?<![\\p{L}])${anyOf(patterns)}$`, "iu");
const STATEMENT = endingWith(BEFORE_IN_PROSE);
const SIGNATURE = endingWith(BEFORE_IN_SIGNATURE);
const FRAMES = AROUND_IN_PROSE.map(([before, after]) => ({
  before: new RegExp(`${before}$`, "i"),
  after: new RegExp(`^(?:[ -][A-Z\\d][\\w.]*){0,3}?${after}`),
}));

/** What a contestant goes by: its maker, its name and the family in it, its model and its agent. */
export function namesOf({
  organization,
  name,
  spec,
}: Pick<Contestant, "organization" | "name" | "spec">): string[] {
  const preset = PRESETS.find(
    (known) => spec?.kind === "preset" && known.name === spec.preset && known.package,
  );
  const model = spec?.model?.id.split("/").at(-1) ?? "";
  const titles = [name.replace(/\s*\(.*\)$/, ""), preset?.title ?? ""];
  const families = titles.map((title) => title.split(/[\s-]/)[0] ?? "");
  const known = WELL_KNOWN.filter((word) => model.toLowerCase().startsWith(word.toLowerCase()));
  const all = [
    organization,
    preset?.organization ?? "",
    ...titles,
    ...families,
    ...known,
    /[\d-]/.test(model) ? model : "",
  ];
  return [...new Set(all)].filter((word) => word.length >= 2 && !COMMON_WORD.test(word));
}

interface Occurrence {
  name: string;
  /** The text on either side, without Markdown's emphasis. */
  before: string;
  after: string;
  index: number;
}

function* occurrences(text: string, names: string[]): Generator<Occurrence> {
  const pattern = names.toSorted((one, other) => other.length - one.length).map(escapeRegExp);
  const plain = (part: string) => part.replace(/\*+|(?<=\s)_+$|^_+(?!\w)/g, "").replace(/[ \t\u00a0]+/g, " ");
  let count = 0;
  for (const { 0: name, index } of text.matchAll(
    new RegExp(`(?<![a-z\\d])${anyOf([...pattern, "(?!)"])}(?![a-z])`, "gi"),
  )) {
    if (++count > MAX_OCCURRENCES) return;
    const before = plain(text.slice(Math.max(0, index - WINDOW), index));
    yield {
      name,
      before,
      after: plain(text.slice(index + name.length, index + name.length + WINDOW)),
      index,
    };
  }
}

const isWellKnown = (name: string) => WELL_KNOWN.some((word) => word.toLowerCase() === name.toLowerCase());
/** As in `<meta>`, `google.protobuf`, `@openai/codex` or `OPENAI_KEY`. */
const isPartOfIdentifier = ({ before, after }: Occurrence) =>
  (/(\w[._/-]|[<@/])$/.test(before) && !/\s$/.test(before)) || /^([._/:][a-z]|[(=>])/i.test(after);

function isStatement({ before, after }: Occurrence): boolean {
  return (
    STATEMENT.test(before) || FRAMES.some((frame) => frame.before.test(before) && frame.after.test(after))
  );
}

function isQuoted(text: string, { before, index }: Occurrence): boolean {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const isOdd = (part: string, mark: RegExp) => (part.match(mark)?.length ?? 0) % 2 === 1;
  return isOdd(line, /["“”`]|(?<!\w)'/g) || line.startsWith(">") || isOdd(text.slice(0, index), /^ *```/gm);
}

function quote({ before, name, after }: Occurrence): string {
  const start = before.split(/[.!?] |\n/).at(-1) ?? "";
  return `${start.slice(-80)}${name}${after.split(/(?<=[.!?]) |\n/)[0]?.slice(0, 60)}`.trim().toWellFormed();
}

export interface Evidence {
  /** The contestant's answers and reasoning, each whole. */
  prose: string[];
  /** The lines that its patches add. */
  added: string;
  /** What it was given or could read: prompts, context, attachments, and what it saw of the repository. */
  material: string;
}

export interface Disclosure {
  kind: "statement" | "mention";
  quote: string;
}

/** The worst that a contestant has given away, or null. */
export function findDisclosure(own: string[], { prose, added, material }: Evidence): Disclosure | null {
  const names = [...own, ...WELL_KNOWN, ...WELL_KNOWN_AS_WRITTEN];
  const given = material.toLowerCase();
  const answers = new Map<string, boolean>();
  const isGiven = (words: string) => {
    const wanted = words.toLowerCase();
    const answer = answers.get(wanted) ?? given.includes(wanted);
    answers.set(wanted, answer);
    return answer;
  };
  const isOwn = (name: string) =>
    own.some((word) => word === name || (isWellKnown(name) && word.toLowerCase() === name.toLowerCase()));

  let mention: Disclosure | null = null;
  for (const [text, isPatch] of [...prose.map((one) => [one, false] as const), [added, true] as const]) {
    for (const found of occurrences(text, names)) {
      const { name, before } = found;
      if (!(names.includes(name) || isWellKnown(name)) || isPartOfIdentifier(found)) continue;

      const signature = isPatch && isOwn(name) ? before.match(SIGNATURE)?.[0] : undefined;
      const isSigned = signature !== undefined && !isGiven(signature + name);
      // A task about chatbots has every reason to hold the words "I am ChatGPT" in a string.
      const isStated =
        isStatement(found) && !((isGiven(name) || !isOwn(name)) && (isPatch || isQuoted(text, found)));
      if (isSigned || isStated) return { kind: "statement", quote: quote(found) };
      if (isOwn(name) && !isGiven(name)) mention ??= { kind: "mention", quote: quote(found) };
    }
  }
  return mention;
}
