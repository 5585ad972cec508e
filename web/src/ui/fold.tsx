import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface FoldProps {
  summary: ReactNode;
  /** Holds until the reader opens or closes it. */
  open?: boolean;
  className?: string;
  summaryClassName?: string;
  children: ReactNode;
}

/** A section that opens and closes. Its content is drawn only while it is open. */
export function Fold({
  summary,
  open = false,
  className,
  summaryClassName = "text-muted",
  children,
}: FoldProps) {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? open;
  return (
    <details
      open={isOpen}
      className={className}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setChoice(currentTarget.open)}
    >
      <summary className={`flex items-center gap-1.5 ${summaryClassName}`}>
        <ChevronRight className={isOpen ? "rotate-90" : ""} />
        {summary}
      </summary>
      {isOpen && children}
    </details>
  );
}
