import type { Diagnostics } from "../../src/diagnostics/diagnostic.ts";
import { evaluate } from "../../src/language/evaluate.ts";
import { builtinFunction, builtinFunctionNames } from "../../src/language/functions.ts";
import type { Resolved, Scope } from "../../src/language/scope.ts";
import { constantScope } from "../../src/language/scopes.ts";
import { parseExpression } from "../../src/syntax/parse.ts";

export function parse(text: string) {
  const diagnostics: Diagnostics = [];
  const expression = parseExpression({ name: "test.tf", text }, diagnostics);
  if (diagnostics.length > 0) throw new Error(`${text}: ${diagnostics[0].summary}: ${diagnostics[0].detail}`);
  return expression;
}

export function scopeOf(variables: Record<string, Resolved>): Scope {
  return {
    context: { ...constantScope().context },
    variable: (name) => variables[name],
    variableNames: () => Object.keys(variables),
    function: builtinFunction,
    functionNames: builtinFunctionNames,
  };
}

export function evaluateText(text: string, variables: Record<string, Resolved> = {}) {
  const diagnostics: Diagnostics = [];
  return { value: evaluate(parse(text), scopeOf(variables), diagnostics), diagnostics };
}
