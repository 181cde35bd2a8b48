import fc from "fast-check";
import { expect, test } from "vitest";
import { identical } from "../../src/values/equality.ts";
import { markPaths, marksByPath, unmarkDeep, withMarks } from "../../src/values/marks.ts";
import { valueAt } from "../../src/values/path.ts";
import { SENSITIVE } from "../../src/values/value.ts";
import { transform, unknownAsNull } from "../../src/values/walk.ts";
import { values } from "./arbitrary.ts";

const seeded = { seed: 1, numRuns: 300 };

test("marks can be taken off by path and put back", () => {
  fc.assert(
    fc.property(values, fc.integer({ min: 2, max: 4 }), (value, every) => {
      let seen = 0;
      const marked = transform(value, (inner) => (++seen % every === 0 ? withMarks(inner, SENSITIVE) : inner));
      const paths = marksByPath(marked);
      const bare = unmarkDeep(marked);
      expect(marksByPath(bare)).toEqual([]);
      expect(identical(bare, value)).toBe(true);
      expect(markPaths(bare, paths)).toEqual(marked);
      for (const { path } of paths) expect(valueAt(marked, path).marks).toBe(SENSITIVE);
    }),
    seeded,
  );
});

test("unknowns can be made null without changing the type", () => {
  fc.assert(
    fc.property(values, (value) => {
      expect(unknownAsNull(value)).toMatchObject({ whollyKnown: true, type: value.type });
    }),
    seeded,
  );
});
