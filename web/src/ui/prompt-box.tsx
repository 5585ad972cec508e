import { type ComponentProps, useState } from "react";

/** Text that survives a reload, a sign-in and a refusal, for as long as the tab is open. */
export function useDraft(key: string): [string, (text: string) => void] {
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? "");
  function change(next: string) {
    setText(next);
    try {
      sessionStorage.setItem(key, next);
    } catch {
      // Too large to keep across a reload. It is still in the box.
      sessionStorage.removeItem(key);
    }
  }
  return [text, change];
}

/** Enter makes a new line, since prompts hold code. Ctrl+Enter or Cmd+Enter sends. */
export function PromptBox({ className = "", ...props }: ComponentProps<"textarea">) {
  return (
    <textarea
      {...props}
      className={`input field-sizing-content resize-none ${className}`}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
          event.currentTarget.form?.requestSubmit();
        }
      }}
    />
  );
}
