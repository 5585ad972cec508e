import { Decision } from "./decision.tsx";

export function RulingActions({ battle: { id, counted } }: { battle: { id: string; counted: boolean } }) {
  const path = `battles/${id}`;
  return (
    <>
      <Decision name={counted ? "Let it count" : "Uphold"} path={path} body={{ counted }} />
      {counted ? (
        <Decision key="out" name="Rule it out" path={path} body={{ counted: false }}>
          The vote leaves the leaderboard, and the voter is shown your note.
        </Decision>
      ) : (
        <Decision key="in" name="Overturn" path={path} body={{ counted: true }} />
      )}
    </>
  );
}
