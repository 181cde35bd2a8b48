import { compareText } from "../addresses/text-order.ts";
import type { Module, VariableConfig } from "../config/model.ts";
import { collectVariables, parseVariableText } from "../config/variable-values.ts";
import { type Diagnostics, error, throwIfErrors, warning } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { GivenVariable } from "../engine/model/context.ts";
import { applyConstraint } from "../language/type-constraint.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import type { Options } from "./options.ts";
import type { Place } from "./place.ts";
import { fromPlain } from "./plain-values.ts";

type Variables = Map<string, GivenVariable>;

/** From the environment, the tfvars files and the options. Those that are still missing are the engine's to report. */
export async function gatherVariables(
  module: Module,
  place: Place,
  options: Options,
  diagnostics: Diagnostics,
): Promise<Variables> {
  const variables = givenVariables(module, place, options, diagnostics);
  await askForMissing([...module.variables.values()], variables, options, diagnostics);
  return variables;
}

/** A saved plan fixes its variables. Only the ephemeral ones, which it does not hold, are read again. */
export async function variablesForSavedPlan(
  planned: ReadonlyMap<string, Value>,
  module: Module,
  place: Place,
  options: Options,
  diagnostics: Diagnostics,
): Promise<Variables> {
  const ambient = givenVariables(module, place, { ...options, variableFlags: [], variables: {} }, []);
  const variables: Variables = new Map([...planned].map(([name, value]) => [name, { value }]));
  for (const [name, given] of givenVariables(module, place, options, diagnostics)) {
    const variable = module.variables.get(name);
    const fixed = planned.get(name);
    if (variable?.ephemeral) variables.set(name, given);
    const explicit = !identical(given.value, ambient.get(name)?.value ?? fixed ?? given.value);
    if (!variable || !fixed || sameOnceConverted(variable, given.value, fixed)) continue;
    if (!explicit) {
      if (place.environment[`TF_VAR_${name}`] === undefined) continue;
      const detail = `TF_VAR_${name} is set, but the plan was made with another value, and that one is used.`;
      diagnostics.push(warning("Ignoring variable when applying a saved plan", detail));
      continue;
    }
    const detail = `The plan was made with another value for "${name}". Leave the variable out, or make a new plan.`;
    diagnostics.push(error("Can't change variable when applying a saved plan", detail, given.range));
  }
  const ephemeral = [...module.variables.values()].filter((variable) => variable.ephemeral);
  await askForMissing(ephemeral, variables, options, diagnostics);
  return variables;
}

function sameOnceConverted({ constraint }: VariableConfig, left: Value, right: Value): boolean {
  const [first, second] = [applyConstraint(left, constraint), applyConstraint(right, constraint)];
  return "value" in first && "value" in second && identical(first.value, second.value);
}

export function givenVariables(module: Module, place: Place, options: Options, diagnostics: Diagnostics): Variables {
  const flags = [...(options.variableFlags ?? [])];
  const variables: Variables = new Map(collectVariables({ module, ...place, flags }, diagnostics));
  for (const [name, plain] of Object.entries(options.variables ?? {})) {
    if (module.variables.has(name)) {
      variables.set(name, { value: fromPlain(plain) });
      continue;
    }
    const detail = `The root module declares no variable "${name}".${didYouMean(name, module.variables.keys())}`;
    diagnostics.push(error("Value for undeclared variable", detail));
  }
  return variables;
}

async function askForMissing(
  declared: readonly VariableConfig[],
  variables: Variables,
  { askVariable }: Options,
  diagnostics: Diagnostics,
): Promise<void> {
  throwIfErrors(diagnostics);
  const missing = declared.filter((variable) => variable.default === undefined && !variables.has(variable.name));
  for (const variable of missing.sort((left, right) => compareText(left.name, right.name))) {
    const text = await askVariable?.(variable);
    if (text === undefined) return;
    variables.set(variable.name, { value: parseVariableText(variable, text, diagnostics) });
    throwIfErrors(diagnostics);
  }
}
