import { expect, test } from "vitest";
import { play } from "./play.ts";
import { generate } from "./scenario.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HISTORIES = Number(process.env.FUZZ_ROUNDS ?? 40);

test("nothing deferred is destroyed or undone, and a kill between rounds loses nothing", {
  timeout: 180_000 + HISTORIES * 2_000,
}, async () => {
  const totals: Record<string, number> = {};
  const failures: { title: string; log: string[] }[] = [];
  for (let number = 0; number < HISTORIES; number++) {
    const { violations, log, counts } = await play(generate(SEED, number), number);
    if (violations.length > 0) failures.push({ title: `history ${number}: ${violations[0]}`, log });
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  }
  if (process.env.FUZZ_ROUNDS) console.log(`Histories in rounds, seed ${SEED}:`, totals);
  const [shortest] = failures.toSorted((left, right) => left.log.length - right.log.length);
  expect(
    failures.map(({ title }) => title),
    `seed ${SEED}, for example ${shortest?.title}\n${shortest?.log.join("\n")}`,
  ).toEqual([]);
  expect(totals["later rounds"]).toBeGreaterThan(totals.steps / 2);
  expect(totals["kills between rounds"]).toBeGreaterThan(totals.steps / 10);
  expect(totals.refused ?? 0).toBeLessThan(totals.steps / 5);
});
