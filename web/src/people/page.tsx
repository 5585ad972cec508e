import { useMutation, useQuery } from "@tanstack/react-query";
import type { Person } from "../../../src/protocol/account.ts";
import { ROLES, type Role } from "../../../src/protocol/vocabulary.ts";
import { requires } from "../account/requires.tsx";
import { route, send, useChange, useSession } from "../api.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Form, Select, SelectField } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Page, Section } from "../ui/page.tsx";

const ROLE_OPTIONS = ROLES.map((role) => [role, role] as const);

export const PeoplePage = requires("admin", function People() {
  const { signUp } = useSession();
  const query = useQuery(route<{ people: Person[] }>("/people"));
  const setRole = useChange(({ id, role }: { id: string; role: Role }) =>
    send("PUT", `/people/${id}/role`, { role }),
  );
  const link = useMutation({
    mutationFn: ({ path, body }: { title: string; path: string; body?: object }) =>
      send<{ url: string }>("POST", path, body),
  });

  return (
    <Page
      title="People"
      lead="A voter battles within a quota. A member may also use local repositories. An admin also manages the arena."
    >
      <Section
        title="Invite someone"
        lead={
          signUp === "open"
            ? "Anyone who can reach this arena can sign up as a voter. A link can give a higher role."
            : "Sign-up is by invitation only."
        }
      >
        <Form
          action="Make an invitation link"
          state={link}
          onSubmit={(fields) =>
            link.mutate({ title: "Invitation link", path: "/invitations", body: { role: fields("role") } })
          }
        >
          <SelectField label="Role" name="role" options={ROLE_OPTIONS} className="input w-40" />
        </Form>
      </Section>
      <Section title="Accounts">
        <ErrorNotice error={setRole.error} />
        <Loaded query={query}>
          {({ people }) => (
            <ul className="card divide-y">
              {people.map(({ id, email, role }) => (
                <li key={id} className="flex flex-wrap items-center gap-2 px-4 py-2.5">
                  <span className="wrap-anywhere min-w-0 grow basis-56">{email}</span>
                  <button
                    type="button"
                    className="button button-quiet"
                    onClick={() =>
                      link.mutate({
                        title: `Password reset link for ${email}`,
                        path: `/people/${id}/reset-link`,
                      })
                    }
                  >
                    Make a reset link
                  </button>
                  <Select
                    aria-label={`Role of ${email}`}
                    className="input w-auto"
                    options={ROLE_OPTIONS}
                    value={role}
                    onChange={(next) => setRole.mutate({ id, role: next })}
                  />
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Section>
      {link.data && (
        <Dialog title={link.variables?.title ?? ""} onClose={link.reset}>
          <p className="mb-3">
            The arena sends no mail, so pass this on yourself. It works once, within seven days.
          </p>
          <div className="flex items-center gap-2 rounded-md bg-panel py-1 pl-3">
            <code className="terminal grow">{link.data.url}</code>
            <CopyButton text={link.data.url} label="Copy link" />
          </div>
        </Dialog>
      )}
    </Page>
  );
});
