import { count, dollars } from "../../../src/protocol/format.ts";
import type { PoolList } from "../../../src/protocol/task-set.ts";
import { Checkbox } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";

type Entry = PoolList["contestants"][number];

interface ChoiceProps {
  offered: Entry[];
  chosen: Entry[];
  runsEach: number;
  onChange(ids: string[]): void;
}

/** Contestants to tick, and what the ticked ones' runs come to. */
export function ContestantChoice({ offered, chosen, runsEach, onChange }: ChoiceProps) {
  const ids = chosen.map(({ id }) => id);
  const priced = chosen.filter(({ dollarsPerRun }) => dollarsPerRun !== null);
  const total = runsEach * priced.reduce((sum, { dollarsPerRun }) => sum + (dollarsPerRun ?? 0), 0);
  return (
    <>
      <fieldset className="flex min-w-0 flex-col gap-1">
        <legend className="mb-1 font-medium">Contestants</legend>
        {offered.map(({ id, label, dollarsPerRun }) => (
          <Checkbox
            key={id}
            checked={ids.includes(id)}
            onChange={(isOn) => onChange(isOn ? [...ids, id] : ids.filter((other) => other !== id))}
          >
            {label}{" "}
            <span className="text-muted">
              {dollarsPerRun === null ? "no price" : `about ${dollars(dollarsPerRun)} a run`}
            </span>
          </Checkbox>
        ))}
      </fieldset>
      <Notice>
        <span role="status" className="font-medium text-ink">
          {count(chosen.length * runsEach, "run")}
          {priced.length > 0 && `, for about ${dollars(total)}`}.
        </span>{" "}
        {priced.length < chosen.length && "What has no price is not counted. "}
        {priced.some(({ measured }) => !measured) &&
          "Until a contestant has a few runs behind it, its cost is a rough guess from its price."}
      </Notice>
    </>
  );
}
