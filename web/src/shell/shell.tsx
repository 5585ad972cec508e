import { useQuery } from "@tanstack/react-query";
import { Link, Outlet } from "@tanstack/react-router";
import { CircleUser } from "lucide-react";
import type { Session } from "../../../src/protocol/account.ts";
import { hasRole, type Role } from "../../../src/protocol/vocabulary.ts";
import { sessionQuery } from "../api.ts";
import icon from "../icon.svg";
import { Loaded } from "../ui/loaded.tsx";

const PLACES = [
  { to: "/", name: "New battle", needs: null },
  { to: "/leaderboard", name: "Leaderboard", needs: null },
  { to: "/workloads", name: "Workloads", needs: null },
  { to: "/battles", name: "My battles", needs: "voter" },
  { to: "/task-sets", name: "Task sets", needs: "voter" },
  { to: "/submissions", name: "Submissions", needs: "voter" },
  { to: "/setup", name: "Admin", needs: "admin" },
  { to: "/about", name: "About", needs: null },
] as const;

export const LINK =
  "flex h-12 shrink-0 items-center gap-1.5 border-transparent border-b-2 px-2.5 text-muted -outline-offset-2 hover:text-ink aria-[current=page]:border-accent aria-[current=page]:text-ink";

function Header({ person }: { person: Session["person"] | undefined }) {
  const may = (needs: Role | null) => needs === null || (person && hasRole(person.role, needs));
  return (
    <header className="flex shrink-0 items-center gap-2 border-b px-3 sm:gap-4 sm:px-4">
      <Link to="/" className="flex shrink-0 items-center gap-2 font-semibold">
        <img src={icon} alt="" className="size-6" />
        <span className="max-sm:sr-only">SE Arena</span>
      </Link>
      <nav aria-label="Main" className="flex grow overflow-x-auto">
        {PLACES.filter(({ needs }) => may(needs)).map(({ to, name }) => (
          <Link key={to} to={to} className={LINK} activeOptions={{ exact: true, includeSearch: false }}>
            {name}
          </Link>
        ))}
      </nav>
      {person !== undefined && (
        <Link to={person ? "/account" : "/sign-in"} className={LINK}>
          <CircleUser />
          <span className={person ? "max-w-40 truncate max-sm:sr-only" : ""}>
            {person?.name ?? "Sign in"}
          </span>
        </Link>
      )}
    </header>
  );
}

export function Shell() {
  const session = useQuery(sessionQuery);
  return (
    <div className="flex h-dvh flex-col">
      <Header person={session.data?.person} />
      <main className="relative min-h-0 grow overflow-y-auto">
        <Loaded query={session}>{() => <Outlet />}</Loaded>
      </main>
    </div>
  );
}
