import { dateTime, signed } from "../../../src/protocol/format.ts";
import type { Board } from "../../../src/protocol/leaderboard.ts";
import { Notice } from "../ui/notice.tsx";

const TERM_NAMES: Record<string, string> = {
  shownFirst: "being shown first",
  length: "a longer answer",
  headers: "more headers",
  listItems: "more list items",
  boldSpans: "more bold text",
  linesChanged: "more lines changed",
  messageLength: "a longer message",
};

export function ControlledNotice({
  controlled: { asOf, coefficients },
}: {
  controlled: NonNullable<Board["controlled"]>;
}) {
  return (
    <Notice>
      These ratings leave out what voters gave for the following, fitted as of {dateTime(asOf)}. Figures are
      rating points with their 95% interval, and for style they are per standard deviation.
      <ul className="mt-1 flex flex-wrap gap-x-5">
        {coefficients.map(({ name, points, low, high }) => (
          <li key={name}>
            <span className="font-medium text-ink">{signed(points)}</span> for {TERM_NAMES[name] ?? name} (
            {signed(low)} to {signed(high)})
          </li>
        ))}
      </ul>
    </Notice>
  );
}
