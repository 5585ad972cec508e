const OPEN = "<think>";
const CLOSE = "</think>";

export interface Piece {
  type: "text" | "reasoning";
  text: string;
}

/** How many characters at the end of the text could be the start of the tag. */
function partialTagLength(text: string, tag: string): number {
  const start = text.lastIndexOf("<");
  return start >= 0 && tag.startsWith(text.slice(start)) ? text.length - start : 0;
}

/** Turns a `<think>` block that opens an answer into reasoning. The same tag anywhere later is just text. */
export function createThinkSplitter(emit: (piece: Piece) => void) {
  let phase: "before" | "thinking" | "after" | "answering" = "before";
  let held = "";

  function release(type: Piece["type"], length: number): void {
    if (length > 0) emit({ type, text: held.slice(0, length) });
    held = held.slice(length);
  }

  return {
    push(piece: string): void {
      held += piece;
      if (phase === "before") {
        const start = held.trimStart();
        if (start.startsWith(OPEN)) {
          phase = "thinking";
          held = start.slice(OPEN.length);
        } else if (!OPEN.startsWith(start)) phase = "answering";
      }
      if (phase === "thinking") {
        const end = held.indexOf(CLOSE);
        release("reasoning", end >= 0 ? end : held.length - partialTagLength(held, CLOSE));
        if (end >= 0) {
          phase = "after";
          held = held.slice(CLOSE.length);
        }
      }
      if (phase === "after") {
        held = held.trimStart();
        if (held !== "") phase = "answering";
      }
      if (phase === "answering") release("text", held.length);
    },

    end(): void {
      release(phase === "thinking" ? "reasoning" : "text", held.length);
    },
  };
}
