import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import type { Expression } from "../syntax/tree.ts";
import type { Value } from "../values/value.ts";
import type { FunctionContext, FunctionDefinition } from "./function.ts";

/**
 * Something that need not be built to be stepped into: `var`, `module.net`, a block of 10,000 instances.
 * This is what makes `x[i]` cost O(1), and lets one module output be read before the others exist.
 */
export interface Namespace {
  readonly kind: "namespace";
  /** `.name`. Undefined means "use the whole value and the ordinary rules". */
  attribute(name: string, range: Range, diagnostics: Diagnostics): Resolved | undefined;
  /** `[key]`, for a known key that is not null. Undefined as above. */
  index(key: Value, range: Range, diagnostics: Diagnostics): Resolved | undefined;
  whole(range: Range, diagnostics: Diagnostics): Value;
}

export type Resolved = Value | Namespace;

export interface Scope {
  /** Undefined gives an "unknown variable" error. */
  variable(name: string, range: Range, diagnostics: Diagnostics): Resolved | undefined;
  /** Undefined gives an "unknown function" error. */
  function(name: string): FunctionDefinition | undefined;
  /** For "did you mean". */
  variableNames?(): Iterable<string>;
  functionNames?(): Iterable<string>;
  readonly context: FunctionContext;
  /** Inside `try` or `can`, where what today's tools accept must keep today's meaning. */
  readonly guarded?: boolean | undefined;
  /**
   * Offered the largest costly subexpressions (calls, splats, loops) that cannot differ between the instances
   * of a block: no `count`, `each`, `self`, locally bound name or impure function. The scope may remember the
   * result along with its diagnostics.
   */
  shared?(expression: Expression, diagnostics: Diagnostics, compute: (diagnostics: Diagnostics) => Value): Value;
}
