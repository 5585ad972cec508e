import type { Arena } from "../../../src/protocol/vocabulary.ts";
import { Checkbox, Select } from "../ui/form.tsx";
import { usePool } from "./use-pool.ts";

/** An empty pair leaves the draw to the arena. */
export function PairPicker({
  arena,
  pair,
  onChange,
}: {
  arena: Arena;
  pair: string[];
  onChange(pair: string[]): void;
}) {
  const contestants = usePool(arena).data?.contestants ?? [];
  const options = contestants.map(({ id, label }) => [id, label] as const);
  return (
    <div className="flex flex-col gap-2">
      <Checkbox
        checked={pair.length > 0}
        disabled={contestants.length === 0}
        onChange={(isOn) => onChange(isOn ? contestants.slice(0, 2).map(({ id }) => id) : [])}
      >
        Choose the two myself <span className="text-muted">(still blind, but the vote does not count)</span>
      </Checkbox>
      {pair.length > 0 && (
        <div className="grid gap-2 sm:grid-cols-2">
          {["One contestant", "The other contestant"].map((label, index) => (
            <Select
              key={label}
              aria-label={label}
              options={options}
              value={pair[index] ?? ""}
              onChange={(id) => onChange(pair.with(index, id))}
            />
          ))}
        </div>
      )}
    </div>
  );
}
