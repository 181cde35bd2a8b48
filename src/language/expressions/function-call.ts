import { locationOf } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { isLegacyWarning, legacyWarning, OLD_CONSTRUCTORS } from "../../syntax/legacy.ts";
import type { Call, Expression } from "../../syntax/tree.ts";
import { boolValue, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { describeType } from "../../values/describe.ts";
import { withMarks } from "../../values/marks.ts";
import { BOOL } from "../../values/type.ts";
import { isSequence, type Value } from "../../values/value.ts";
import { callFunction, parameterAt } from "../call.ts";
import type { Evaluation } from "../evaluation.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { GuardedScope } from "../old-forms.ts";
import { allowsFunctions, withoutSharing } from "../scopes.ts";
import { converterTo } from "./convert-call.ts";

/** Functions that take their arguments unevaluated. */
const SPECIAL_FORMS = new Map([
  ["try", evaluateTry],
  ["core::try", evaluateTry],
  ["can", evaluateCan],
  ["core::can", evaluateCan],
  ["convert", evaluateConvert],
  ["core::convert", evaluateConvert],
]);

export function evaluateCall(call: Call, evaluation: Evaluation): Value {
  const { name } = call;
  const { scope } = evaluation;
  if (!allowsFunctions(scope)) {
    return evaluation.fail({ summary: "Function calls not allowed", detail: "Only a constant can go here." }, call);
  }
  const form = SPECIAL_FORMS.get(name);
  if (form) {
    const args = expandedArguments(call, evaluation);
    return args ? form(call, args, evaluation) : UNKNOWN;
  }
  const definition = scope.function(name);
  if (!definition) return unknownFunction(call, evaluation);
  const args = expandedArguments(call, evaluation);
  const names = definition.parameters.map((parameter) => parameter.name);
  if (!args || !countFits(call, args, names, definition.variadic !== undefined, evaluation)) return UNKNOWN;
  return invoke(call, definition, args, evaluation);
}

function invoke(
  call: Call,
  definition: FunctionDefinition,
  args: readonly Expression[],
  evaluation: Evaluation,
): Value {
  const { name } = call;
  const start = evaluation.diagnostics.length;
  const values = args.map((argument) => evaluation.value(argument));
  if (evaluation.failedSince(start)) return UNKNOWN;
  try {
    return callFunction(definition, values, evaluation.scope.context, evaluation.scope);
  } catch (cause) {
    if (!(cause instanceof FunctionError)) throw cause;
    const reason = cause.message.replace(/(?<!\.)\.$/, "");
    const end = reason.endsWith("?") ? "" : ".";
    const parameter = cause.argument === undefined ? undefined : parameterAt(definition, cause.argument);
    const [summary, lead] = parameter
      ? ["Invalid function argument", `${name} cannot use this as its "${parameter.name}" argument`]
      : ["Error in function call", `${name} failed`];
    const discreetDetail = `${lead}. The reason is left out, as it could show part of a sensitive collection.`;
    const range = parameter && args[cause.argument ?? 0]?.range;
    return evaluation.fail({ summary, detail: `${lead}: ${reason}${end}`, discreetDetail }, call, range);
  }
}

function unknownFunction(call: Call, evaluation: Evaluation): Value {
  const { name } = call;
  const hint = (): string =>
    name.startsWith("provider::")
      ? " A provider's function needs that provider in this module's required_providers."
      : didYouMean(name, ["try", "can", ...(evaluation.scope.functionNames?.() ?? [])]);
  const detail = `There is no function named "${name}".`;
  return evaluation.fail({ summary: "Call to unknown function", detail, hint }, call, call.nameRange);
}

/** Undefined when the number of arguments is not known, or after an error. */
function expandedArguments(call: Call, evaluation: Evaluation): readonly Expression[] | undefined {
  const last = call.args.at(-1);
  if (!call.expandFinal || !last) return call.args;
  const start = evaluation.diagnostics.length;
  const spread = evaluation.value(last);
  if (evaluation.failedSince(start)) return undefined;
  if (isSequence(spread)) {
    const literal = (item: Value): Expression => ({
      kind: "literal",
      value: withMarks(item, spread.marks),
      range: last.range,
    });
    return [...call.args.slice(0, -1), ...spread.items.map(literal)];
  }
  if (spread.kind !== "unknown" || !["dynamic", "list", "set", "tuple"].includes(spread.type.kind)) {
    const found = spread.kind === "null" ? "null" : describeType(spread.type);
    const detail = `The argument before ... must be a list, a set or a tuple, not ${found}.`;
    evaluation.fail({ summary: "Invalid expanding argument value", detail }, last);
  }
  return undefined;
}

function countFits(
  call: Call,
  args: readonly Expression[],
  names: readonly string[],
  variadic: boolean,
  evaluation: Evaluation,
): boolean {
  if (args.length === names.length || (variadic && args.length > names.length)) return true;
  const takes = `${call.name} takes ${variadic ? "at least " : ""}${names.length} argument${names.length === 1 ? "" : "s"}`;
  const problem =
    args.length < names.length
      ? { summary: "Not enough function arguments", detail: `${takes}, and "${names[args.length]}" is missing.` }
      : { summary: "Too many function arguments", detail: `${takes}, but is given ${args.length}.` };
  evaluation.fail(problem, call, args[names.length]?.range);
  return false;
}

function evaluateTry(call: Call, args: readonly Expression[], evaluation: Evaluation): Value {
  if (!countFits(call, args, ["expression"], true, evaluation)) return UNKNOWN;
  let trial = guarded(evaluation);
  let value = firstToSucceed(args, trial);
  if (!value && !evaluation.scope.guarded) {
    // Today's tools fail here, so the old meaning changes no valid result.
    trial = evaluation.within(withoutSharing(evaluation.scope)).aside();
    value = firstToSucceed(args, trial);
    if (value && !trial.diagnostics.some(isLegacyWarning))
      trial.diagnostics.push(legacyWarning(OLD_CONSTRUCTORS, call.nameRange));
  }
  if (value) {
    evaluation.adopt(trial.diagnostics.filter(isLegacyWarning));
    return value;
  }
  const reasons = trial.diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ summary, detail, range }) => `\n- ${summary}${range ? ` (${locationOf(range)})` : ""}: ${detail}`);
  const detail = `Every argument of try failed. End it with one that cannot, such as null.${[...new Set(reasons)].slice(0, 10).join("")}`;
  return evaluation.fail({ summary: "Error in function call", detail }, call);
}

/** A result that holds an unknown could still fail once it is known, so nothing is certain about it. */
function firstToSucceed(args: readonly Expression[], trial: Evaluation): Value | undefined {
  for (const argument of args) {
    const start = trial.diagnostics.length;
    const value = trial.value(argument);
    if (!trial.failedSince(start)) return value.whollyKnown || trial.scope.context.keepsKnownParts ? value : UNKNOWN;
  }
  return undefined;
}

function guarded(evaluation: Evaluation): Evaluation {
  const { scope } = evaluation;
  return (scope.guarded ? evaluation : evaluation.within(new GuardedScope(scope))).aside();
}

function evaluateCan(call: Call, args: readonly Expression[], evaluation: Evaluation): Value {
  const [argument] = args;
  if (!countFits(call, args, ["expression"], false, evaluation) || !argument) return UNKNOWN;
  const trial = guarded(evaluation);
  const value = trial.value(argument);
  evaluation.adopt(trial.diagnostics.filter(isLegacyWarning));
  if (trial.failedSince(0)) return boolValue(false);
  return value.whollyKnown ? boolValue(true) : unknownValue(BOOL);
}

function evaluateConvert(call: Call, args: readonly Expression[], evaluation: Evaluation): Value {
  const [value, type] = args;
  if (!countFits(call, args, ["value", "type"], false, evaluation) || !value || !type) return UNKNOWN;
  return invoke(call, converterTo(type, evaluation.diagnostics), [value], evaluation);
}
