import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";

interface DialogProps {
  title: string;
  fullScreen?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is drawn. The browser traps the focus and gives it back. */
export function Dialog({ title, fullScreen, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => ref.current?.showModal(), []);
  const size = fullScreen ? "h-dvh max-h-none w-screen max-w-none" : "card m-auto w-xl shadow-xl";
  return (
    <dialog
      ref={ref}
      aria-label={title}
      onClose={onClose}
      className={`flex-col bg-page text-ink backdrop:bg-[#0008] open:flex ${size}`}
    >
      <div className="flex items-center justify-between border-b px-4 py-2">
        <h2 className="font-semibold text-lg">{title}</h2>
        <button
          type="button"
          aria-label="Close"
          className="button button-quiet"
          onClick={() => ref.current?.close()}
        >
          <X />
        </button>
      </div>
      <div className="min-h-0 grow overflow-y-auto">
        <div className="p-4">{children}</div>
      </div>
    </dialog>
  );
}
