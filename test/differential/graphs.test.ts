import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { compareHistory, Tally } from "./graphs/compare.ts";
import { generateHistory } from "./graphs/generator.ts";
import { askOracle } from "./graphs/oracle.ts";

const seed = Number(process.env.FUZZ_SEED ?? 1);
const count = Number(process.env.FUZZ_GRAPHS ?? 20);
const AT_A_TIME = 100;
/** Histories by seed, each of a kind that is too rare for the quick run to meet. Those run together need distinct numbers. */
const RARE = {
  11: [13, 65, 79, 95, 103, 159, 220, 318, 324, 352, 409, 414, 454, 472, 488, 457],
  101: [11, 365, 392, 396],
  104: [295, 417],
  2026: [126, 180, 270],
  777001: [350],
  457706877: [338],
  625263616: [326],
  810807646: [340],
};
/** The same for histories with data sources, conditions and refresh modes. */
const RARE_MIXED = {
  777001: [173],
  179618849: [215],
  252605587: [69],
  417555079: [247],
  810807646: [413],
};

function historiesOf(table: Record<number, number[]>, mixed: boolean) {
  return Object.entries(table).flatMap(([from, numbers]) =>
    numbers.map((number) => generateHistory(Number(from), number, mixed)),
  );
}

needs("tofu")("generated graph histories", () => {
  test("rare ones agree", { timeout: 600_000 }, async () => {
    const tally = new Tally();
    const histories = [...historiesOf(RARE, false), ...historiesOf(RARE_MIXED, true)];
    const expected = await askOracle(histories);
    for (const [index, history] of histories.entries()) await compareHistory(history, expected[index], tally);
    expect(tally.differences).toEqual([]);
  });

  test("plan, apply, fail and are ordered as in OpenTofu", { timeout: 180_000 + count * 10_000 }, async () => {
    const tally = new Tally();
    for (let first = 0; first < count; first += AT_A_TIME) {
      const length = Math.min(AT_A_TIME, count - first);
      const histories = Array.from({ length }, (_, index) => generateHistory(seed, first + index, index % 2 === 1));
      const expected = await askOracle(histories);
      for (const [index, history] of histories.entries()) await compareHistory(history, expected[index], tally);
    }
    const { counts, differences } = tally;
    if (process.env.FUZZ_GRAPHS) console.log(`Graph histories, seed ${seed}:`, counts);
    const [shortest] = differences.toSorted((left, right) => left.story.length - right.story.length);
    expect(
      differences.map(({ history, step, found }) => [`${history}, step ${step}`, ...found.slice(0, 5)]),
      `seed ${seed}, for example ${shortest?.history}:\n${shortest?.story}`,
    ).toEqual([]);
    // A generator that drifts towards refusals, excuses or unrelated resources would prove little.
    expect(counts["steps that agree in full"]).toBeGreaterThan(counts.steps * 0.7);
    expect(counts["steps: ok"]).toBeGreaterThan(counts.steps * 0.7);
    expect(counts["steps: apply failed"]).toBeGreaterThan(counts.steps * 0.04);
    expect(counts["ordered pairs"]).toBeGreaterThan(counts.steps * 2);
  });
});
