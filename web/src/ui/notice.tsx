import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

const TONES = {
  info: { Icon: Info, className: "bg-panel text-muted" },
  warning: { Icon: TriangleAlert, className: "bg-warn-soft text-warn" },
  error: { Icon: CircleAlert, className: "bg-bad-soft text-bad" },
};

export function Notice({ tone = "info", children }: { tone?: keyof typeof TONES; children: ReactNode }) {
  const { Icon, className } = TONES[tone];
  return (
    <div
      role={tone === "error" ? "alert" : undefined}
      className={`flex gap-2 rounded-md px-3 py-2 ${className}`}
    >
      <Icon className="mt-[3px]" />
      <div className="wrap-anywhere min-w-0 grow">{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null | undefined }) {
  return error ? <Notice tone="error">{error.message}</Notice> : null;
}
