import { expect, test } from "vitest";
import { FOUND, FOUND_EVENLY, FOUND_IN_STORMS, FOUND_IN_STORMS_WITH_HOOKS, FOUND_WITH_HOOKS } from "./found.ts";
import { flagsFor, generate } from "./generate.ts";
import { play } from "./play.ts";
import { simulate, story, summary } from "./report.ts";
import { shrink } from "./shrink.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HISTORIES = Number(process.env.FUZZ_HISTORIES ?? 400);

test.for([
  { kind: "plain", count: HISTORIES, extras: {} },
  { kind: "with hooks", count: Math.ceil(HISTORIES / 3), extras: { dayTwo: true } },
])(
  "simulated histories, $kind, keep every promise to a running cluster",
  {
    timeout: 180_000 + HISTORIES * 1_000,
  },
  async ({ count, extras }) => {
    const tally = await simulate(SEED, count, 0, extras);
    console.log(summary(tally));
    for (const [rule, [number = 0]] of tally.failures) {
      const told = await story(await shrink(generate(SEED, number, extras), rule));
      expect.fail(
        `${told}\n\nTo see it again: node scripts/simulate.mjs --seed=${SEED} --history=${number}${flagsFor(extras)}`,
      );
    }
    expect(tally.applies).toBeGreaterThan(count);
    // A refusal is a last resort, and a refused plan puts no promise to the test.
    expect(tally.refused).toBeLessThan(count * 0.1 + 3);
  },
);

test.for([
  ...Object.entries(FOUND).map(([seed, numbers]) => ({ seed, numbers, extras: {} })),
  ...Object.entries(FOUND_WITH_HOOKS).map(([seed, numbers]) => ({ seed, numbers, extras: { dayTwo: true } })),
  ...Object.entries(FOUND_EVENLY).map(([seed, numbers]) => ({ seed, numbers, extras: { even: true } })),
  ...Object.entries(FOUND_IN_STORMS).map(([seed, numbers]) => ({ seed, numbers, extras: { stormy: true } })),
  ...Object.entries(FOUND_IN_STORMS_WITH_HOOKS).map(([seed, numbers]) => ({
    seed,
    numbers,
    extras: { stormy: true, dayTwo: true },
  })),
])("the rare histories of seed $seed keep every promise", { timeout: 180_000 }, async ({ seed, numbers, extras }) => {
  for (const number of numbers) {
    const { violations } = await play(generate(Number(seed), number, extras));
    const command = `node scripts/simulate.mjs --seed=${seed} --history=${number}${flagsFor(extras)}`;
    expect(violations, command).toEqual([]);
  }
});
