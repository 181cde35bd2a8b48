import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { play } from "./play.ts";
import { generate } from "./scenario.ts";

// The scheduler decides when a step goes on, and takes a real pause for a hang.
vi.mock("../../../src/engine/hosts/pause.ts", () => ({ pause: () => nextTurn() }));

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HISTORIES = Number(process.env.FUZZ_JOINS ?? 40);

test("a group is founded only once, and its members are exactly its machines", {
  timeout: 180_000 + HISTORIES * 2_000,
}, async () => {
  const totals: Record<string, number> = {};
  const failures: { title: string; log: string[] }[] = [];
  for (let number = 0; number < HISTORIES; number++) {
    const { violations, log, counts } = await play(generate(SEED, number), number);
    if (violations.length > 0) failures.push({ title: `history ${number}: ${violations[0]}`, log });
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  }
  if (process.env.FUZZ_JOINS) console.log(`Histories of joins, seed ${SEED}:`, totals);
  const [shortest] = failures.toSorted((left, right) => left.log.length - right.log.length);
  expect(
    failures.map(({ title }) => title),
    `seed ${SEED}, for example ${shortest?.title}\n${shortest?.log.join("\n")}`,
  ).toEqual([]);
  expect(Math.min(totals.joins, totals.removals)).toBeGreaterThan(HISTORIES);
  expect(totals.repairs).toBeGreaterThan(HISTORIES / 10);
});
