import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../syntax/tree.ts";
import { excessOf } from "../values/limits.ts";
import type { Value } from "../values/value.ts";

/** Ends a whole evaluation. `try` and `can` do not catch it: Terraform has no such limit, and would not fall back. */
export class LimitExceeded extends Error {
  /** `excess` follows "This value". */
  constructor(
    excess: string,
    readonly range?: Range,
  ) {
    super(excess);
  }
}

export function withinLimits(value: Value, { range }: Expression): Value {
  const excess = excessOf(value);
  if (excess) throw new LimitExceeded(excess, range);
  return value;
}
