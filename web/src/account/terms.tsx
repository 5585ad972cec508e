import { useQuery } from "@tanstack/react-query";
import type { Terms } from "../../../src/protocol/account.ts";
import { route } from "../api.ts";
import { Loaded } from "../ui/loaded.tsx";

export function TermsText() {
  return (
    <Loaded query={useQuery(route<Terms>("/terms"))}>
      {({ points }) => (
        <ul className="flex list-disc flex-col gap-2 pl-5">
          {points.map((point) => (
            <li key={point}>{point}</li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}
