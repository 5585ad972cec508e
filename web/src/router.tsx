import {
  createRootRoute,
  createRoute,
  createRouter,
  lazyRouteComponent as lazy,
  type RouteComponent,
} from "@tanstack/react-router";
import { parseBoardSearch } from "./leaderboard/search.ts";
import { NewBattlePage } from "./new-battle/page.tsx";
import { CrashedPage, NotFoundPage } from "./shell/error-pages.tsx";
import { Shell } from "./shell/shell.tsx";

const root = createRootRoute({ component: Shell, notFoundComponent: NotFoundPage });
const getParentRoute = () => root;

function page<const Path extends string>(path: Path, component: RouteComponent) {
  return createRoute({ getParentRoute, path, component });
}

function boardPage<const Path extends string>(path: Path, component: RouteComponent) {
  return createRoute({ getParentRoute, path, component, validateSearch: parseBoardSearch });
}

const routeTree = root.addChildren([
  page("/", NewBattlePage),
  page(
    "/battles",
    lazy(() => import("./battles/page.tsx"), "BattlesPage"),
  ),
  page(
    "/battles/$id",
    lazy(() => import("./battle/page.tsx"), "BattlePage"),
  ),
  boardPage(
    "/leaderboard",
    lazy(() => import("./leaderboard/page.tsx"), "LeaderboardPage"),
  ),
  boardPage(
    "/contestants/$id",
    lazy(() => import("./contestant/page.tsx"), "ContestantPage"),
  ),
  page(
    "/submissions",
    lazy(() => import("./submissions/page.tsx"), "SubmissionsPage"),
  ),
  page(
    "/setup",
    lazy(() => import("./setup/page.tsx"), "SetupPage"),
  ),
  page(
    "/people",
    lazy(() => import("./people/page.tsx"), "PeoplePage"),
  ),
  page(
    "/review",
    lazy(() => import("./review/page.tsx"), "ReviewPage"),
  ),
  page(
    "/status",
    lazy(() => import("./status/page.tsx"), "StatusPage"),
  ),
  page(
    "/about",
    lazy(() => import("./about/page.tsx"), "AboutPage"),
  ),
  boardPage(
    "/workloads",
    lazy(() => import("./workloads/page.tsx"), "WorkloadsPage"),
  ),
  page(
    "/task-sets",
    lazy(() => import("./task-sets/page.tsx"), "TaskSetsPage"),
  ),
  page(
    "/task-sets/new",
    lazy(() => import("./new-task-set/page.tsx"), "NewTaskSetPage"),
  ),
  page(
    "/task-sets/$id",
    lazy(() => import("./task-set/page.tsx"), "TaskSetPage"),
  ),
  page(
    "/account",
    lazy(() => import("./account/page.tsx"), "AccountPage"),
  ),
  page(
    "/sign-in",
    lazy(() => import("./account/sign-in-page.tsx"), "SignInPage"),
  ),
  page(
    "/link/$kind",
    lazy(() => import("./account/link-page.tsx"), "LinkPage"),
  ),
]);

export const router = createRouter({
  routeTree,
  defaultErrorComponent: CrashedPage,
  defaultPreload: "intent",
  // Plain query strings, the same as the API's, where the default would read a value as JSON.
  parseSearch: (text) => Object.fromEntries(new URLSearchParams(text)),
  stringifySearch(search) {
    const text = new URLSearchParams(
      Object.entries(search).filter(([, value]) => value !== undefined),
    ).toString();
    return text && `?${text}`;
  },
});

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}
