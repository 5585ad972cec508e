import { Link } from "@tanstack/react-router";
import { Page } from "../ui/page.tsx";

export function NotFoundPage() {
  return (
    <Page title="There is no such page" width="narrow">
      <Link to="/" className="link">
        Start a battle
      </Link>
    </Page>
  );
}

export function CrashedPage() {
  return (
    <Page
      title="This page failed to load"
      lead="The arena may have been upgraded or restarted. Nothing is lost."
      width="narrow"
    >
      <button type="button" className="button self-start" onClick={() => location.reload()}>
        Reload
      </button>
    </Page>
  );
}
