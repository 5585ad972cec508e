import type { ReactNode } from "react";
import type { Session } from "../../../src/protocol/account.ts";
import { hasRole, type Role } from "../../../src/protocol/vocabulary.ts";
import { useSession } from "../api.ts";
import { Page } from "../ui/page.tsx";
import { SignInForm } from "./sign-in-form.tsx";

export type SignedIn = NonNullable<Session["person"]>;

export function SignInPrompt() {
  return (
    <Page title="Sign in" width="narrow">
      <SignInForm />
    </Page>
  );
}

/** Wraps a page that needs a role. Signing in happens in place, so the address is kept. */
export function requires(role: Role, Content: (props: { person: SignedIn }) => ReactNode) {
  return function Guarded() {
    const { person } = useSession();
    if (!person) return <SignInPrompt />;
    return hasRole(person.role, role) ? (
      <Content person={person} />
    ) : (
      <Page title={`This page is for ${role}s`} width="narrow" />
    );
  };
}
