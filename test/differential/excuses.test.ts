// Each excuse of the graph histories, on a case that needs it and beside faults that it must not hide.
import { beforeAll, describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { compareHistory, Tally } from "./graphs/compare.ts";
import { EXAMPLES, historyOf } from "./graphs/deliberate/examples.ts";
import { type Fault, losesObject, storesOutput, withoutHistory } from "./graphs/deliberate/faults.ts";
import { DELIBERATE } from "./graphs/deliberate.ts";
import { askOracle } from "./graphs/oracle.ts";
import type { Outcome } from "./graphs/outcome.ts";

const examples = Object.entries(EXAMPLES).map(([name, example], index) => ({ name, index, ...example }));
const histories = examples.map(({ steps }, index) => historyOf(`h${index}`, steps));

test("every excuse has an example", () => {
  expect(Object.keys(EXAMPLES).sort()).toEqual(Object.keys(DELIBERATE).sort());
});

needs("tofu")("excuses for graph histories", () => {
  let expected: Outcome[][] = [];
  beforeAll(async () => {
    expected = await askOracle(histories);
  });

  describe.each(examples)("$name", ({ name, index, steps, nearMiss }) => {
    async function compare(fault?: Fault) {
      const tally = new Tally();
      await compareHistory(histories[index], expected[index], tally, fault);
      return { counts: tally.counts, found: tally.differences.flatMap(({ found }) => found.map(withoutHistory)) };
    }

    async function expectReported(fault: Fault, difference: string) {
      expect((await compare(fault)).found.map((line) => line.slice(0, difference.length))).toContain(difference);
    }

    test("excuses its example", async () => {
      const { counts, found } = await compare();
      expect(found).toEqual([]);
      expect(counts).toHaveProperty([`deliberate: ${name}`]);
    });

    test("does not excuse its near miss", () => expectReported(...nearMiss));

    // A destroy leaves no bystander to harm.
    if (steps.at(-1)?.destroy) return;
    test("does not excuse harm to an unrelated object or output", async () => {
      await expectReported(losesObject("terraform_data.h_bystander"), "objects terraform_data.h_bystander");
      await expectReported(storesOutput("h_bystander", "wrong"), "outputs output.h_bystander");
    });
  });
});
