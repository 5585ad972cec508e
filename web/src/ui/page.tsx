import type { ReactNode } from "react";

const WIDTHS = { narrow: "max-w-md", medium: "max-w-3xl", wide: "max-w-6xl" };

interface Titled {
  title: string;
  lead?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Page({
  title,
  lead,
  actions,
  width = "medium",
  children,
}: Titled & { width?: keyof typeof WIDTHS }) {
  return (
    <div className={`mx-auto flex flex-col gap-6 px-4 py-8 ${WIDTHS[width]}`}>
      <title>{`${title} · SE Arena`}</title>
      <div className="flex flex-wrap items-start justify-between gap-3">
        <div className="min-w-0">
          <h1 className="wrap-anywhere font-semibold text-xl tracking-tight">{title}</h1>
          {lead && <p className="mt-1 text-muted">{lead}</p>}
        </div>
        {actions}
      </div>
      {children}
    </div>
  );
}

export function Section({ title, lead, actions, children }: Titled) {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-3">
      <div className="flex items-start justify-between gap-3">
        <div>
          <h2 className="font-semibold text-lg">{title}</h2>
          {lead && <p className="text-muted">{lead}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return <p className="card border-dashed px-4 py-8 text-center text-muted">{children}</p>;
}
