import { NOT_NULL, UNKNOWN, unknownValue } from "../values/construct.ts";
import { convert, describeFailure } from "../values/convert.ts";
import { unmarkDeep, withMarks } from "../values/marks.ts";
import { formatNumber, NumberError } from "../values/number.ts";
import { refine } from "../values/refinements.ts";
import { isMapping, isSequence, type Value } from "../values/value.ts";
import {
  type FunctionContext,
  type FunctionDefinition,
  FunctionError,
  type FunctionSource,
  type Parameter,
} from "./function.ts";

const HIDDEN = "(sensitive value)";

export function parameterAt(definition: FunctionDefinition, index: number): Parameter | undefined {
  return definition.parameters[index] ?? definition.variadic;
}

/** Converts the arguments, and deals with the nulls, unknowns and marks that the function does not take itself. */
export function callFunction(
  definition: FunctionDefinition,
  given: readonly Value[],
  context: FunctionContext,
  functions?: FunctionSource,
): Value {
  if (given.length < definition.parameters.length) throw new FunctionError("there are too few arguments");
  let marks = 0;
  let unknown = definition.impure === true && !context.applying;
  let untyped = false;
  const args = given.map((argument, index) => {
    const parameter = parameterAt(definition, index);
    if (!parameter) throw new FunctionError("there are too many arguments");
    const converted = convert(argument, parameter.type);
    if ("error" in converted) throw new FunctionError(describeFailure(converted), index);
    const { value } = converted;
    if (!untyped && value.kind === "null" && !parameter.allowNull) {
      throw new FunctionError("argument must not be null", index);
    }
    untyped ||= value.type.kind === "dynamic" && !parameter.allowDynamic;
    unknown ||= value.kind === "unknown" && !parameter.allowUnknown;
    if (parameter.allowMarked) return value;
    marks |= value.deepMarks;
    return unmarkDeep(value);
  });
  if (untyped) return withMarks(UNKNOWN, marks);
  try {
    const { returns } = definition;
    const type = typeof returns === "function" ? returns(args.map(unmarkDeep)) : returns;
    const result = unknown ? unknownValue(type) : definition.call(args, type, context, functions);
    if (marks | result.deepMarks) for (const argument of given) context.noteSecret?.(argument);
    return withMarks(definition.neverNull ? refine(result, NOT_NULL) : result, marks);
  } catch (cause) {
    if (!(cause instanceof FunctionError || cause instanceof NumberError)) throw cause;
    const argument = cause instanceof FunctionError ? cause.argument : undefined;
    throw new FunctionError(withoutSecrets(cause.message, given), argument);
  }
}

/** A function sees its arguments unmarked, so it may quote a secret, whole or in part. */
function withoutSecrets(message: string, args: readonly Value[]): string {
  const secrets = new Set<string>();
  const collect = (value: Value, inherited: boolean): void => {
    const marked = inherited || value.marks !== 0;
    if (!marked && value.deepMarks === 0) return;
    if (value.kind === "string" && value.value.trim() !== "") secrets.add(value.value.trim());
    if (value.kind === "number") secrets.add(formatNumber(value.value));
    if (isSequence(value)) for (const item of value.items) collect(item, marked);
    if (isMapping(value)) for (const item of value.entries.values()) collect(item, marked);
  };
  if (args.every((argument) => argument.deepMarks === 0)) return message;
  for (const argument of args) collect(argument, false);
  let text = message;
  for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
    if (!text.includes(secret)) continue;
    const pattern = secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    text =
      secret.length > 3
        ? text.replaceAll(secret, "\0")
        : text.replace(new RegExp(`(?<!\\w)${pattern}(?!\\w)`, "g"), "\0");
  }
  return text.replace(/"(?:[^"\\]|\\.)*"|`[^`]*`|\0/g, HIDDEN);
}
