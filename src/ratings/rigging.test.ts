import { expect, test } from "vitest";
import { publicData } from "../../tests/helpers/files.ts";
import { outcomeFor, seeded, trueRatings } from "../../tests/helpers/simulation.ts";
import { readVotes } from "../datasets/vote-files/read-votes.ts";
import { findSuspects } from "./rigging.ts";
import { Dictionary } from "./vote-columns.ts";

/** 8 contestants and 100 voters of 50 votes each. The first 5 always back, or always sink, the fourth best. */
function flaggedShares({ firstSeed, tieShare, sinks = false }) {
  const flagged = { riggers: 0, honest: 0 };
  for (let seed = firstSeed; seed < firstSeed + 100; seed++) {
    const random = seeded(seed);
    const ratings = trueRatings(random, 8).sort((one, other) => other - one);
    const votes = [];
    for (let voter = 0; voter < 100; voter++) {
      for (let n = 0; n < 50; n++) {
        const [a, b] = random.pair(8);
        let outcome = outcomeFor(random, ratings[a] - ratings[b], tieShare);
        if (voter < 5 && (a === 3 || b === 3)) outcome = (a === 3) !== sinks ? "a" : "b";
        if (outcome !== "tie")
          votes.push({
            voter: String(voter),
            winner: outcome === "a" ? a : b,
            loser: outcome === "a" ? b : a,
          });
      }
    }
    for (const { voter } of findSuspects(votes, 8)) flagged[Number(voter) < 5 ? "riggers" : "honest"] += 1;
  }
  return { riggers: flagged.riggers / 500, honest: flagged.honest / 9500 };
}

test.each([{ tieShare: 0 }, { tieShare: 0.3 }, { tieShare: 0.3, sinks: true }])(
  "three in four riggers are flagged, and at most three in a hundred honest voters: %j",
  (world) => {
    const shares = flaggedShares({ firstSeed: 1, ...world });
    console.log(world, shares);
    expect(shares.riggers).toBeGreaterThanOrEqual(0.75);
    expect(shares.honest).toBeLessThanOrEqual(0.03);
  },
);

test("someone who casts nearly all the votes is no suspect for that", () => {
  const own = Array.from({ length: 200 }, (_, n) => ({
    voter: "host",
    winner: n % 20 ? 0 : 1,
    loser: n % 20 ? 1 : 0,
  }));
  expect(findSuspects(own, 2)).toEqual([]);
  expect(findSuspects([...own, { voter: "guest", winner: 1, loser: 0 }], 2)).toEqual([]);
});

const file = publicData("llmfao/votes.csv");

test.skipIf(!file)("few of LLMFAO's 124 real voters are flagged", async () => {
  const names = new Dictionary(100, "contestants");
  const votes = [];
  const take = ({ a, b, outcome, voter }) => {
    const [winner, loser] = (outcome === "a" ? [a, b] : [b, a]).map((name) => names.number(name));
    if (outcome === "a" || outcome === "b") votes.push({ voter, winner, loser });
  };
  for await (const _ of readVotes(file, take));
  const suspects = findSuspects(votes, names.names.length);
  console.log(`${suspects.length} flagged`);
  expect(suspects.length).toBeLessThan(124 / 10);
});
