import {
  firstCommand,
  followUpCommand,
  hasOpenQuote,
  type Styles,
} from "../../../src/protocol/manifest-command.ts";

/** Quoted as a shell would need it, so that where each argument ends is plain. No shell ever sees them. */
const show = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function CommandPreview({ manifest }: { manifest: Styles & { bin: string } }) {
  const line = (args: string[]) => [manifest.bin || "PROGRAM", ...args].map(show).join(" ");
  const first = (prompt: string) =>
    line(firstCommand(manifest, prompt)) + (manifest.promptStyle === "stdin" ? ` < ${prompt}` : "");
  const followUp = followUpCommand(manifest, "FOLLOWUP", "SESSION_ID");
  const isBroken = [manifest.initArgs, manifest.followupArgs].some(
    (args) => typeof args === "string" && hasOpenQuote(args),
  );

  return (
    <dl
      aria-label="Command lines"
      className="grid grid-cols-[auto_1fr] items-baseline gap-x-4 gap-y-1 rounded-md bg-panel px-3 py-2"
    >
      <dt className="text-muted text-xs">First round</dt>
      <dd className="terminal">{isBroken ? "A quote in the arguments is not closed." : first("PROMPT")}</dd>
      <dt className="text-muted text-xs">Later rounds</dt>
      <dd className="terminal">{!isBroken && (followUp ? line(followUp) : first("CONVERSATION"))}</dd>
    </dl>
  );
}
