import { expect, test } from "vitest";
import { expectNoViolation, SEED } from "../histories.ts";
import { play } from "./play.ts";
import { generate } from "./scenario.ts";

const HISTORIES = Number(process.env.FUZZ_ROUNDS ?? 40);

test("nothing deferred is destroyed or undone, and a kill between rounds loses nothing", {
  timeout: 180_000 + HISTORIES * 2_000,
}, async () => {
  const totals = await expectNoViolation(HISTORIES, (number) => play(generate(SEED, number), number));
  if (process.env.FUZZ_ROUNDS) console.log(`Histories in rounds, seed ${SEED}:`, totals);
  expect(totals["later rounds"]).toBeGreaterThan(totals.steps / 2);
  expect(totals["kills between rounds"]).toBeGreaterThan(totals.steps / 10);
  expect(totals.refused ?? 0).toBeLessThan(totals.steps / 5);
});
