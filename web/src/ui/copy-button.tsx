import { Check, Copy } from "lucide-react";
import { useState } from "react";

/** The clipboard API is missing on plain HTTP, which is how a team's arena is often served. */
async function copy(text: string): Promise<void> {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [isCopied, setCopied] = useState(false);
  async function onClick() {
    await copy(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <button
      type="button"
      aria-label={isCopied ? "Copied" : label}
      title={label}
      className="button button-quiet min-h-7"
      onClick={onClick}
    >
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}

/** A link or a token, shown whole, to be passed on. */
export function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <div className="flex items-center gap-2 rounded-md bg-panel py-1 pl-3">
      <code className="terminal grow">{text}</code>
      <CopyButton text={text} label={label} />
    </div>
  );
}
