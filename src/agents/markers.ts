import type { Manifest } from "../protocol/contestant.ts";
import type { OutputEvent } from "../protocol/output.ts";

type Markers = Pick<Manifest, "outputStartMarker" | "outputEndMarker">;

/**
 * Lets through only what lies between an agent's markers. It sees whole messages, so no marker is ever split.
 * Until the start marker, events are held back, since they may turn out to be a banner.
 */
export function createMarkerFilter({ outputStartMarker: start, outputEndMarker: end }: Markers) {
  let phase: "before" | "between" | "after" = start ? "before" : "between";
  let held: OutputEvent[] = [];

  function between(event: OutputEvent): OutputEvent[] {
    if (phase === "after") return [];
    if (event.type !== "text" || !end || !event.text.includes(end)) return [event];
    phase = "after";
    return [{ type: "text", text: event.text.slice(0, event.text.indexOf(end)) }];
  }

  return {
    push(event: OutputEvent): OutputEvent[] {
      if (phase !== "before") return between(event);
      if (event.type !== "text" || !start || !event.text.includes(start)) {
        held.push(event);
        return [];
      }
      phase = "between";
      held = [];
      return between({ type: "text", text: event.text.slice(event.text.indexOf(start) + start.length) });
    },

    /** An agent that finishes well without its start marker printed no banner, so all of it was the answer. */
    end(finishedWell: boolean): OutputEvent[] {
      if (phase !== "before" || !finishedWell) return [];
      phase = "between";
      return held.flatMap(between);
    },
  };
}
