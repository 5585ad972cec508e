import { timeLimit } from "../contestants/time-limits.ts";
import type { Person } from "../protocol/account.ts";
import { ArenaError } from "../protocol/arena-error.ts";
import type { NewBattle, RepositoryPreview } from "../protocol/battle.ts";
import { hasRole, PRACTICE_REPOSITORY } from "../protocol/vocabulary.ts";
import { pinLocalRepository } from "../repos/local.ts";
import { suggestCommands } from "../repos/suggest-commands.ts";
import { newId } from "../store/ids.ts";
import { toJson } from "../store/json.ts";
import type { Flag } from "../store/tables.ts";
import type { RepositoryPin } from "../store/values.ts";
import type { BattleServices } from "./services.ts";

export const flag = (value: boolean): Flag => (value ? 1 : 0);

/** Pins the repository that someone names, if they may use it. */
async function pinRepository(
  { config, bases }: BattleServices,
  person: Person,
  repo: string,
): Promise<RepositoryPin> {
  if (repo === PRACTICE_REPOSITORY) return bases.pinPractice();
  if (/^\w+:\/\/|^git@|^[\w-]+\.[\w.]+\//.test(repo)) {
    throw new ArenaError(
      400,
      "unknown_host",
      "The arena does not fetch links. Give the path of a local clone.",
    );
  }
  if (!hasRole(person.role, "member")) {
    throw new ArenaError(403, "members_only", "Only members may use local repositories. Ask an admin.");
  }
  return pinLocalRepository(repo, config.localRepositories);
}

/** What a task on this repository would start from. It also readies the base, so that the battle starts sooner. */
export async function previewRepository(
  services: BattleServices,
  person: Person,
  repo: string,
): Promise<RepositoryPreview> {
  const pin = await pinRepository(services, person, repo);
  return { name: pin.name, commit: pin.commit, ...(await suggestCommands(await services.bases.get(pin))) };
}

/** Checks a task and pins its repository, so that it is refused before anything runs. Returns its row. */
export async function prepareTask(services: BattleServices, author: Person, input: NewBattle) {
  const { arena, prompt, repo, setup, check } = input;
  if (arena === "chat" && (repo || setup || check)) {
    const message =
      'A repository, "setup" and "check" are for the agent arena. For chat, paste the code into the prompt.';
    throw new ArenaError(400, "invalid_input", message);
  }
  const repository = repo ? await pinRepository(services, author, repo) : null;
  return {
    id: newId(),
    arena,
    prompt,
    repository: repository && toJson(repository),
    setup: setup || null,
    check: check || null,
    private: flag(repository !== null && repository.source !== PRACTICE_REPOSITORY),
    trusted: flag(hasRole(author.role, "member")),
    roundSeconds: (await timeLimit(services, arena)).seconds,
    createdAt: Date.now(),
  };
}
