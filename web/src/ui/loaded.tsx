import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorNotice } from "./notice.tsx";

export function Busy({ children = "Loading" }: { children?: ReactNode }) {
  return (
    <p role="status" className="flex items-center gap-2 text-muted">
      <LoaderCircle className="motion-safe:animate-spin" />
      {children}
    </p>
  );
}

/** Shows a query's data, or that it is loading, or why it failed. */
export function Loaded<Query extends { data: unknown; error: Error | null }>({
  query,
  children,
}: {
  query: Query;
  children(data: NonNullable<Query["data"]>): ReactNode;
}) {
  const data: Query["data"] = query.data;
  if (data !== undefined && data !== null) return children(data);
  return (
    <div className="flex justify-center p-6">
      {query.error ? <ErrorNotice error={query.error} /> : <Busy />}
    </div>
  );
}
