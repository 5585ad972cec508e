// How a manifest becomes a command line. The worker runs this, and the submission form previews it.

import { parse } from "shell-quote";

export const PROMPT_STYLES = ["flag", "exec", "none", "stdin"] as const;
export const FOLLOWUP_STYLES = ["continue", "resume", "replay", "none"] as const;

export interface Styles {
  promptStyle: (typeof PROMPT_STYLES)[number];
  initArgs?: string | string[] | undefined;
  followupStyle: (typeof FOLLOWUP_STYLES)[number];
  followupArgs?: string | string[] | undefined;
}

/** Splits at spaces and honours quotes. Nothing else means what it would to a shell: `$HOME;*` stays as it is. */
export function splitArguments(args: string | string[] | undefined): string[] {
  if (typeof args !== "string") return args ?? [];
  const quotedOrSpecial = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|([$#*?|&;()<>])/gs;
  const escaped = args.replace(quotedOrSpecial, (match, special) => {
    if (special) return `\\${special}`;
    return match.startsWith('"') ? match.replace(/\\.|\$/gs, (part) => (part === "$" ? "\\$" : part)) : match;
  });
  return parse(escaped).map((word) => {
    if (typeof word === "string") return word;
    return "pattern" in word ? word.pattern : Object.values(word).join("");
  });
}

/** Whether a string of arguments opens a quote that it never closes. */
export function hasOpenQuote(args: string): boolean {
  return /["']/.test(args.replace(/'[^']*'|"(?:\\.|[^"\\])*"|\\./gs, ""));
}

/** The first round, and any round that replays the conversation. */
export function firstCommand({ promptStyle, initArgs }: Styles, prompt: string): string[] {
  const init = splitArguments(initArgs);
  const args = {
    flag: ["-p", prompt, ...init],
    exec: ["exec", ...init, prompt],
    none: [...init, prompt],
    stdin: init,
  };
  return args[promptStyle];
}

/** A later round. Null if the conversation has to be replayed instead. */
export function followUpCommand(styles: Styles, prompt: string, session: string | null): string[] | null {
  const rest = splitArguments(styles.followupArgs);
  switch (styles.followupStyle) {
    case "replay":
      return null;
    case "continue":
      return ["-p", prompt, ...rest];
    case "none":
      return [...rest, prompt];
    case "resume":
      if (session === null) return null;
      if (styles.promptStyle === "exec") return ["exec", ...rest, "resume", session, prompt];
      return ["-p", prompt, "--resume", session, ...rest];
  }
}
