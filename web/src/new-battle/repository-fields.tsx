import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { RepositoryPreview } from "../../../src/protocol/battle.ts";
import { PRACTICE_REPOSITORY } from "../../../src/protocol/vocabulary.ts";
import { route, useSession } from "../api.ts";
import { Field } from "../ui/form.tsx";

const TYPING_PAUSE_MS = 400;

export interface RepositoryInput {
  repo: string;
  setup: string;
  check: string;
}

function usePreview(repo: string) {
  const [settled, setSettled] = useState(repo);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(repo), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [repo]);
  const enabled = useSession().person !== null && settled !== "";
  const query = useQuery({
    ...route<RepositoryPreview>(`/repository?${new URLSearchParams({ repo: settled })}`),
    enabled,
  });
  return settled === repo ? query : { data: undefined, error: null };
}

export function RepositoryFields({
  input,
  onChange,
}: {
  input: RepositoryInput;
  onChange(field: keyof RepositoryInput, text: string): void;
}) {
  const { localRepositories, arenas } = useSession();
  const { data: preview, error } = usePreview(input.repo.trim());
  const bind = (field: keyof RepositoryInput) => ({
    code: true,
    value: input[field],
    onChange: (event: { target: { value: string } }) => onChange(field, event.target.value),
  });

  const suggestion = (field: "setup" | "check") => {
    const command = preview?.[field];
    if (!command || input[field] !== "") return null;
    return (
      <button
        type="button"
        className="link mt-1 block text-left font-mono"
        onClick={() => onChange(field, command)}
      >
        Use {command}
      </button>
    );
  };

  const places =
    localRepositories.length > 0
      ? `A git repository in ${localRepositories.join(" or ")}, at its HEAD, or`
      : "Local repositories need a member and localRepositories in the config. Type";
  const ifEmpty = arenas.agent.practice ? "" : " Leave it empty to start from nothing.";
  const found = preview && `${preview.name}, at commit ${preview.commit.slice(0, 7)}.`;
  const problem = error && <span className="text-bad">{error.message}</span>;
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <div className="sm:col-span-2">
        <Field
          label="Repository"
          {...bind("repo")}
          placeholder={arenas.agent.practice ? PRACTICE_REPOSITORY : undefined}
          hint={problem || found || `${places} “${PRACTICE_REPOSITORY}” for the bundled one.${ifEmpty}`}
        />
      </div>
      <Field
        label="Setup command"
        {...bind("setup")}
        hint={<>Optional. Runs once, and both sides start from its result.{suggestion("setup")}</>}
      />
      <Field
        label="Check command"
        {...bind("check")}
        hint={<>Optional. Runs on each result, to show whether it works.{suggestion("check")}</>}
      />
    </div>
  );
}
