import fc from "fast-check";
import { expect, test } from "vitest";
import { error, warning } from "../../src/diagnostics/diagnostic.ts";
import { renderDiagnostic } from "../../src/render/diagnostic.ts";
import { align } from "../../src/render/diff/align.ts";
import { foldDiagnostics } from "../../src/render/fold-diagnostics.ts";
import { Board } from "../../src/render/progress/board.ts";
import { clip } from "../../src/render/progress/clip.ts";
import { StepTracker } from "../../src/render/progress/steps.ts";
import { PLAIN } from "../../src/render/style.ts";

const file = { name: "main.tf", text: 'resource "a" "b" {\r\n  port = var.port + 1\r\n}\r\n' };
const range = { file, start: 29, end: 37 };

test("a diagnostic shows its block, line and values, and no control character", () => {
  const values = [{ traversal: "var.port", statement: 'is "http"' }];
  const diagnostic = { ...error("Invalid operand", "Not a number.\x1b[2J", range), values };
  expect(renderDiagnostic(diagnostic, PLAIN, undefined).split("\n")).toEqual([
    "",
    "Error: Invalid operand",
    "",
    '  on main.tf line 2, in resource "a" "b":',
    "   2:   port = var.port + 1",
    "    ├────────────────",
    '    │ var.port is "http"',
    "",
    "Not a number.\ufffd[2J",
    "",
  ]);
});

test("an error that every instance has is one message, after the warnings", () => {
  const errors = Array.from({ length: 100 }, (_, index) => ({ ...error("Bad", "", range), address: `a.b[${index}]` }));
  const warnings = [warning("Old", "one", range), warning("Old", "two", { ...range, start: 30 })];
  const texts = foldDiagnostics([...errors, ...errors, ...warnings]).map((each) =>
    renderDiagnostic(each, PLAIN, undefined),
  );
  expect(texts).toEqual([
    expect.stringContaining("1 more similar warning"),
    expect.stringContaining("a.b[5] and 94 more"),
  ]);
});

test("an alignment holds both sequences in order, and pairs only equal items", () => {
  const sequence = fc.array(fc.constantFrom("a", "b", "c"), { maxLength: 12 });
  const holds = (before, after) => {
    const pairs = align(before, after);
    expect(pairs.flatMap(([from]) => from ?? [])).toEqual([...before.keys()]);
    expect(pairs.flatMap(([, to]) => to ?? [])).toEqual([...after.keys()]);
    const kept = pairs.filter(([from, to]) => from !== undefined && to !== undefined);
    expect(kept.every(([from, to]) => before[from] === after[to])).toBe(true);
    return kept.length;
  };
  fc.assert(
    fc.property(sequence, sequence, (before, after) => void holds(before, after)),
    { seed: 1 },
  );
  const long = Array.from({ length: 5000 }, (_, index) => String(index));
  expect(holds(long, [long[4999], ...long.slice(1, 4999), long[0]])).toBe(4998);
});

test("wide characters are clipped by their columns", () => {
  expect([clip("日本語", 6), clip("日本語", 5), clip("日本語", 4, true), clip("ab", 4, true)]).toEqual([
    "日本語",
    "日本…",
    "日… ",
    "ab  ",
  ]);
});

test("the live panel fits any screen", () => {
  const nodes = Array.from({ length: 300 }, (_, id) => {
    const address = {
      module: [],
      mode: "provisioner",
      type: "provisioner",
      name: `rather_long_name_${id % 30}`,
      key: id,
    };
    return { label: "", after: [], step: { id, kind: "run", address } };
  });
  const [board, tracker] = [new Board(nodes, 0), new StepTracker()];
  for (const { step } of nodes.slice(0, 100)) {
    const finish = { kind: "finish", step, result: step.id % 2 ? "done" : "failed" };
    for (const event of [{ kind: "start", step }, ...(step.id < 60 ? [finish] : [])]) {
      board.follow(event);
      tracker.follow(event, 0);
    }
  }
  const fits = (width, height) => {
    const lines = board.draw(tracker.running.values(), { width, height, style: PLAIN }, 5000);
    return lines.length > 0 && lines.length < height && lines.every((line) => line.length <= width);
  };
  fc.assert(fc.property(fc.integer({ min: 5, max: 200 }), fc.integer({ min: 2, max: 60 }), fits), { seed: 1 });
});
