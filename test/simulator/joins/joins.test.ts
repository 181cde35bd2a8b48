import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { expectNoViolation, SEED } from "../histories.ts";
import { play } from "./play.ts";
import { generate } from "./scenario.ts";

// The scheduler decides when a step goes on, and takes a real pause for a hang.
vi.mock("../../../src/engine/hosts/pause.ts", () => ({ pause: () => nextTurn() }));

const HISTORIES = Number(process.env.FUZZ_JOINS ?? 40);

test("a group is founded only once, and its members are exactly its machines", {
  timeout: 180_000 + HISTORIES * 2_000,
}, async () => {
  const totals = await expectNoViolation(HISTORIES, (number) => play(generate(SEED, number), number));
  if (process.env.FUZZ_JOINS) console.log(`Histories of joins, seed ${SEED}:`, totals);
  expect(Math.min(totals.joins, totals.removals)).toBeGreaterThan(HISTORIES);
  expect(totals.repairs).toBeGreaterThan(HISTORIES / 10);
});
