import { CircleCheck, CircleX } from "lucide-react";
import type { CommandResult } from "../../../src/protocol/output.ts";
import { Fold } from "../ui/fold.tsx";
import { Log } from "../ui/scroller.tsx";

const verdict = ({ passed }: CommandResult) => (passed ? "passed" : "failed");

/** Whether one of the task's commands passed, with its log folded under it. */
export function CheckResult({
  name,
  result,
  before,
}: {
  name: string;
  result: CommandResult;
  before?: CommandResult | null | undefined;
}) {
  const summary = (
    <>
      <span
        className={`flex shrink-0 items-center gap-1.5 font-medium ${result.passed ? "text-good" : "text-bad"}`}
      >
        {result.passed ? <CircleCheck /> : <CircleX />}
        {name} {verdict(result)}
      </span>
      {before && (
        <span className="truncate">
          It {before.passed === result.passed && "also "}
          {verdict(before)} before any change.
        </span>
      )}
    </>
  );
  return (
    <Fold summary={summary}>
      <Log label={`${name} log`}>{result.log}</Log>
    </Fold>
  );
}
