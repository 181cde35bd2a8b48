import fc from "fast-check";
import { expect, test } from "vitest";
import { findCycle } from "../../src/engine/order/acyclic.ts";
import { OperationGraph } from "../../src/engine/order/operations.ts";
import { settlePreferences } from "../../src/engine/order/preferences.ts";

const SIZE = 40;
const pairs = (maxLength: number) => fc.array(fc.tuple(fc.nat(SIZE - 1), fc.nat(SIZE - 1)), { maxLength, size: "max" });

function graphOf(required: [number, number][]) {
  const graph = new OperationGraph();
  for (let id = 0; id < SIZE; id++) graph.join(`operation ${id}`);
  for (const [a, b] of required) if (a !== b) graph.operations[Math.max(a, b)].after.push(Math.min(a, b));
  return graph;
}

test("preferences are settled as if each were tried in turn, and taken back when it closed a cycle", () => {
  fc.assert(
    fc.property(pairs(50), pairs(120), (required, preferred) => {
      const [graph, inTurn] = [graphOf(required), graphOf(required)];
      for (const [a, b] of preferred) graph.prefer(graph.operations[a], graph.operations[b]);
      const refused = preferred.filter(([a, b]) => {
        const { after } = inTurn.operations[a];
        after.push(b);
        return findCycle(inTurn) !== undefined && after.pop() !== undefined;
      });
      expect(settlePreferences(graph).map(({ operation, before }) => [operation.id, before.id])).toEqual(refused);
      expect(graph.operations).toEqual(inTurn.operations);
    }),
    { seed: 1, numRuns: 200 },
  );
});
