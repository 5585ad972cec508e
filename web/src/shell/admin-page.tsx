import { Link } from "@tanstack/react-router";
import type { ComponentProps } from "react";
import { Page } from "../ui/page.tsx";
import { ADMIN_PLACES, LINK } from "./navigation.tsx";

export function AdminPage(props: ComponentProps<typeof Page>) {
  return (
    <>
      <nav aria-label="Admin" className="flex justify-center border-b bg-panel">
        {ADMIN_PLACES.map(([to, name]) => (
          <Link key={to} to={to} className={`${LINK} max-h-10`}>
            {name}
          </Link>
        ))}
      </nav>
      <Page {...props} />
    </>
  );
}
