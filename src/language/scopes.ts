import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import type { Expression } from "../syntax/tree.ts";
import { UNKNOWN } from "../values/construct.ts";
import type { Value } from "../values/value.ts";
import { type FunctionContext, NO_FILES } from "./function.ts";
import { freeNames } from "./invariance.ts";
import type { Scope } from "./scope.ts";

/** The names hide those of `scope`, and an expression that uses one is never shared. */
export function withVariables(scope: Scope, variables: ReadonlyMap<string, Value>): Scope {
  const inner: Scope = {
    context: scope.context,
    guarded: scope.guarded,
    variable: (name, range, diagnostics) => variables.get(name) ?? scope.variable(name, range, diagnostics),
    function: (name) => scope.function(name),
    variableNames: () => [...variables.keys(), ...(scope.variableNames?.() ?? [])],
    functionNames: () => scope.functionNames?.() ?? [],
  };
  if (scope.shared) {
    inner.shared = (expression, diagnostics, compute) => {
      for (const name of freeNames(expression).variables) if (variables.has(name)) return compute(diagnostics);
      return scope.shared?.(expression, diagnostics, compute) ?? compute(diagnostics);
    };
  }
  return inner;
}

/** Remembers shared expressions for as long as the returned scope lives, such as for one run of a loop. */
export function withMemory(scope: Scope): Scope {
  const results = new Map<Expression, { value: Value; diagnostics: Diagnostics }>();
  return {
    ...withVariables(scope, new Map()),
    shared(expression, diagnostics, compute) {
      let result = results.get(expression);
      if (!result) {
        const own: Diagnostics = [];
        result = { value: scope.shared?.(expression, own, compute) ?? compute(own), diagnostics: own };
        results.set(expression, result);
      }
      for (const diagnostic of result.diagnostics) diagnostics.push(diagnostic);
      return result.value;
    },
  };
}

/** For evaluating something again, when its remembered results must not be used. */
export function withoutSharing(scope: Scope): Scope {
  const { shared: _, ...unshared } = withVariables(scope, new Map());
  return unshared;
}

const NO_CONTEXT: FunctionContext = {
  files: NO_FILES,
  applying: false,
  planTimestamp: undefined,
};

const CONSTANT: Scope = {
  context: NO_CONTEXT,
  function: () => undefined,
  variable(_name, range, diagnostics) {
    diagnostics.push(error("Variables not allowed", "Only a constant can go here. Put text in double quotes.", range));
    return UNKNOWN;
  },
};

/** No variables and no functions. */
export function constantScope(): Scope {
  return CONSTANT;
}

export function allowsFunctions(scope: Scope): boolean {
  return scope.context !== NO_CONTEXT;
}
