import { Link, useLocation } from "@tanstack/react-router";
import { Menu } from "lucide-react";
import { useRef } from "react";
import { hasRole, type Role } from "../../../src/protocol/vocabulary.ts";

export const ADMIN_PLACES = [
  ["/setup", "Set-up"],
  ["/review", "Review"],
  ["/people", "People"],
  ["/status", "Status"],
] as const;

/** `holds` is the start of the other paths that belong to a place. */
const PLACES = [
  { to: "/", name: "New battle", needs: null, holds: [] },
  { to: "/leaderboard", name: "Leaderboard", needs: null, holds: ["/contestants/"] },
  { to: "/workloads", name: "Workloads", needs: null, holds: [] },
  { to: "/battles", name: "My battles", needs: "voter", holds: [] },
  { to: "/task-sets", name: "Task sets", needs: "voter", holds: ["/task-sets/"] },
  { to: "/submissions", name: "Submissions", needs: "voter", holds: [] },
  { to: "/setup", name: "Admin", needs: "admin", holds: ADMIN_PLACES.map(([path]) => path) },
  { to: "/about", name: "About", needs: null, holds: [] },
] as const;

export const LINK =
  "flex h-12 shrink-0 items-center gap-1.5 border-transparent border-b-2 px-2.5 text-muted -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink";

/** A row of links, which is a menu where that would not fit. */
export function Navigation({ viewer }: { viewer: Role | undefined }) {
  const path = useLocation({ select: ({ pathname }) => pathname });
  const menu = useRef<HTMLDivElement>(null);
  const links = PLACES.filter(({ needs }) => needs === null || (viewer && hasRole(viewer, needs))).map(
    ({ to, name, holds }) => (
      <Link
        key={to}
        to={to}
        className={LINK}
        activeOptions={{ exact: true, includeSearch: false }}
        aria-current={holds.some((start) => path.startsWith(start)) || undefined}
        onClick={() => menu.current?.hidePopover()}
      >
        {name}
      </Link>
    ),
  );
  return (
    <nav aria-label="Main" className="flex grow justify-end lg:justify-start">
      <button type="button" popoverTarget="main-menu" className={`${LINK} lg:hidden`}>
        <Menu /> Menu
      </button>
      <div
        ref={menu}
        id="main-menu"
        popover="auto"
        className="top-12 w-full flex-col border-y bg-page px-1 shadow-xl open:flex lg:static lg:flex lg:flex-row lg:border-0 lg:p-0 lg:shadow-none"
      >
        {links}
      </div>
    </nav>
  );
}
