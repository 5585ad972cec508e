import { z } from "zod";
import { createLink } from "../../accounts/links.ts";
import { getPerson, selectPeople, setRole } from "../../accounts/people.ts";
import { Person } from "../../protocol/account.ts";
import { ROLES } from "../../protocol/vocabulary.ts";
import type { Router } from "../router.ts";
import type { ServerServices } from "../services.ts";

const WithRole = z.strictObject({ role: z.enum(ROLES) });
const Link = z.object({ url: z.string().describe("Works once, within seven days") });

export function peopleRoutes(route: Router, { store, url }: ServerServices): void {
  const access = "admin";

  route(
    {
      method: "get",
      path: "/api/people",
      access,
      summary: "Everyone with an account",
      answer: z.object({ people: z.array(Person) }),
    },
    async () => ({ people: await selectPeople(store.db).orderBy("email").execute() }),
  );

  route(
    {
      method: "put",
      path: "/api/people/{id}/role",
      access,
      summary: "Change someone's role",
      body: WithRole,
      answer: Person,
    },
    ({ params, body }) => setRole(store, params.id, body.role),
  );

  route(
    {
      method: "post",
      path: "/api/people/{id}/reset-link",
      access,
      summary: "Make a link that sets a new password",
      answer: Link,
      status: 201,
    },
    async ({ params }) => {
      const person = await getPerson(store.db, params.id);
      return { url: url + (await createLink(store.db, { kind: "reset", personId: person.id })) };
    },
  );

  route(
    {
      method: "post",
      path: "/api/invitations",
      access,
      summary: "Make a link that lets one person sign up",
      body: WithRole,
      answer: Link,
      status: 201,
    },
    async ({ body }) => ({
      url: url + (await createLink(store.db, { kind: "invitation", role: body.role })),
    }),
  );
}
