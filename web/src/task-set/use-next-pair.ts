import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { Battle } from "../../../src/protocol/battle.ts";
import { send } from "../api.ts";

/** Goes to the judge's next pair, or to the set's page when none is left. `first` settles the pair on the screen. */
export function useNextPair(setId: string) {
  const client = useQueryClient();
  const navigate = useNavigate();
  return useMutation({
    async mutationFn(first?: () => Promise<unknown>) {
      await first?.();
      return send<Battle | null>("POST", "/judging/next", { set: setId });
    },
    onSuccess(battle) {
      client.removeQueries({ queryKey: [`/task-sets/${setId}`], type: "inactive" });
      if (!battle) return navigate({ to: "/task-sets/$id", params: { id: setId } });
      client.setQueryData([`/battles/${battle.id}`], battle);
      return navigate({ to: "/battles/$id", params: { id: battle.id } });
    },
  });
}
