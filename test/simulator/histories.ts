// What the smaller simulators, of rounds and of joins, have in common.
import { expect } from "vitest";

export const SEED = Number(process.env.FUZZ_SEED ?? 1);

export interface Played {
  violations: string[];
  log: string[];
  counts: Record<string, number>;
}

/** Plays them all, fails with the log of the shortest one that has a violation, and gives the sums of their counts. */
export async function expectNoViolation(histories: number, play: (number: number) => Promise<Played>) {
  const totals: Record<string, number> = {};
  const failures: { title: string; log: string[] }[] = [];
  for (let number = 0; number < histories; number++) {
    const { violations, log, counts } = await play(number);
    if (violations.length > 0) failures.push({ title: `history ${number}: ${violations[0]}`, log });
    for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
  }
  const [shortest] = failures.toSorted((left, right) => left.log.length - right.log.length);
  expect(
    failures.map(({ title }) => title),
    `seed ${SEED}, for example ${shortest?.title}\n${shortest?.log.join("\n")}`,
  ).toEqual([]);
  return totals;
}
