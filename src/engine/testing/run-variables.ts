import type { Module } from "../../config/model.ts";
import { referencesIn } from "../../config/references.ts";
import type { RunBlock } from "../../config/tests/model.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { Expression } from "../../syntax/tree.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { GivenVariable } from "../model/context.ts";
import type { FileValues } from "./file-values.ts";

export interface RunVariables {
  readonly forModule: ReadonlyMap<string, GivenVariable>;
  /** Those that only the assertions read. */
  readonly extra: ReadonlyMap<string, Value>;
}

export function expressionsIn({ variables, assertions }: RunBlock): Expression[] {
  return [...variables.values(), ...assertions.flatMap(({ condition, errorMessage }) => [condition, errorMessage])];
}

/** A block's own values win over its file's, and those over the command line and the environment. */
export function runVariables(run: RunBlock, module: Module, file: FileValues, diagnostics: Diagnostics): RunVariables {
  const forModule = new Map<string, GivenVariable>();
  const extra = new Map<string, Value>();
  const references = expressionsIn(run).flatMap((expression) => referencesIn(expression));
  for (const [name, expression] of run.variables) {
    const value = file.evaluate(expression, diagnostics);
    if (module.variables.has(name)) forModule.set(name, { value, range: expression.range });
    else if (references.some((each) => each.kind === "variable" && each.name === name)) extra.set(name, value);
    else {
      const detail = `The module has no variable "${name}", and no assertion reads it.${didYouMean(name, module.variables.keys())}`;
      diagnostics.push(warning("Value for undeclared variable", detail, expression.range));
    }
  }
  for (const variable of module.variables.values()) {
    const { name, range } = variable;
    const given = forModule.get(name) ?? file.inherited(variable, diagnostics);
    if (given) forModule.set(name, given);
    if (!given && variable.default === undefined) {
      const detail = `var.${name} has no default. Set it in a variables block of the file or of run "${run.name}", or with -var.`;
      diagnostics.push(error("No value for required variable", detail, range));
    }
    if (given && given.value.deepMarks & EPHEMERAL && !variable.ephemeral) {
      const detail = `var.${name} can be kept in state. To give it an ephemeral value, declare it with ephemeral = true.`;
      diagnostics.push(error("Ephemeral value not allowed", detail, given.range));
    }
  }
  return { forModule, extra };
}
