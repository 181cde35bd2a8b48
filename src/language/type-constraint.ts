import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { keywordOf, staticExpression, staticList } from "../syntax/static.ts";
import type { Call, Expression } from "../syntax/tree.ts";
import { type Conversion, convert, describeFailure } from "../values/convert.ts";
import { BOOL, DYNAMIC, NUMBER, objectType, STRING, type Type, tupleType } from "../values/type.ts";
import type { Value } from "../values/value.ts";
import { applyDefaults, type Defaults } from "./defaults.ts";
import { evaluate } from "./evaluate.ts";
import { constantScope } from "./scopes.ts";

export interface TypeConstraint {
  readonly type: Type;
  /** Undefined unless an optional attribute somewhere inside has a default. */
  readonly defaults: Defaults | undefined;
}

export const ANY: TypeConstraint = { type: DYNAMIC, defaults: undefined };

const KEYWORDS = new Map([
  ["string", STRING],
  ["number", NUMBER],
  ["bool", BOOL],
  ["any", DYNAMIC],
]);

const EXAMPLES = new Map([
  ["list", "list(string)"],
  ["set", "set(string)"],
  ["map", "map(string)"],
  ["tuple", "tuple([string, number])"],
  ["object", "object({ name = string })"],
]);

/** Fills in the defaults of optional attributes, and converts. */
export function applyConstraint(value: Value, { type, defaults }: TypeConstraint): Conversion {
  return convert(defaults ? applyDefaults(value, defaults) : value, type);
}

/** A part that is not valid is reported, and reads as `any`. */
export function parseTypeConstraint(given: Expression, diagnostics: Diagnostics): TypeConstraint {
  const expression = staticExpression(given);
  if (given.kind === "invalid" && !given.problem) return ANY;
  const name = expression.kind === "call" ? expression.name : keywordOf(expression);
  if (name === undefined) {
    return invalid(
      "A type is string, number, bool or any, without quotes, or is built like list(string).",
      given,
      diagnostics,
    );
  }
  const simple = KEYWORDS.get(name);
  if (simple && expression.kind !== "call") return { type: simple, defaults: undefined };
  if (simple) return invalid(`The type ${name} takes no arguments.`, given, diagnostics);
  if (name === "optional") return invalid("Only an attribute of an object type can be optional.", given, diagnostics);
  const example = EXAMPLES.get(name);
  if (!example) {
    const hint = didYouMean(name, [...KEYWORDS.keys(), ...EXAMPLES.keys()]);
    return invalid(`There is no type named "${name}".${hint}`, given, diagnostics);
  }
  const [argument] = expression.kind === "call" && expression.args.length === 1 ? expression.args : [];
  return (
    (argument && parseConstructor(name, staticExpression(argument), diagnostics)) ??
    invalid(`The type ${name} takes one argument, as in ${example}.`, given, diagnostics)
  );
}

function parseConstructor(name: string, argument: Expression, diagnostics: Diagnostics): TypeConstraint | undefined {
  if (name === "list" || name === "set" || name === "map") {
    const { type, defaults } = parseTypeConstraint(argument, diagnostics);
    return { type: { kind: name, element: type }, defaults: defaults && { element: defaults } };
  }
  if (name === "object") return argument.kind === "object" ? parseObject(argument.items, diagnostics) : undefined;
  const elements = staticList(argument)?.map((element) => parseTypeConstraint(element, diagnostics));
  if (!elements) return undefined;
  const members = new Map(elements.flatMap(({ defaults }, index) => (defaults ? [[index, defaults]] : [])));
  return { type: tupleType(elements.map(({ type }) => type)), defaults: members.size > 0 ? { members } : undefined };
}

function parseObject(
  items: readonly { key: Expression; value: Expression }[],
  diagnostics: Diagnostics,
): TypeConstraint {
  const attributes = new Map<string, Type>();
  const optional = new Set<string>();
  const values = new Map<string, Value>();
  const members = new Map<string, Defaults>();
  for (const { key, value } of items) {
    const name = bareName(key);
    if (name === undefined || attributes.has(name)) {
      invalid(
        name === undefined ? "An attribute's name is a bare word here." : `The attribute "${name}" is declared twice.`,
        key,
        diagnostics,
      );
      continue;
    }
    const modifier = value.kind === "call" && value.name === "optional" ? value : undefined;
    const [typeExpression = value, fallback] = modifier ? optionalArguments(modifier, diagnostics) : [];
    if (modifier && typeExpression === value) continue;
    const { type, defaults } = parseTypeConstraint(typeExpression, diagnostics);
    attributes.set(name, type);
    if (modifier) optional.add(name);
    if (defaults) members.set(name, defaults);
    const fallbackValue = fallback && defaultValue(fallback, type, diagnostics);
    if (fallbackValue) values.set(name, fallbackValue);
  }
  return {
    type: objectType(attributes, optional.size > 0 ? optional : undefined),
    defaults: values.size + members.size > 0 ? { values, members } : undefined,
  };
}

/** The parser gives a bare key and a quoted one as the same literal, so only the source tells them apart. */
function bareName(key: Expression): string | undefined {
  if (key.kind !== "literal" || key.value.kind !== "string") return undefined;
  const { file, start } = key.range;
  return file.text[start] === '"' && !file.name.endsWith(".json") ? undefined : key.value.value;
}

function optionalArguments(call: Call, diagnostics: Diagnostics): readonly Expression[] {
  if (call.args.length === 1 || call.args.length === 2) return call.args;
  invalid("optional takes a type, and after it a default if there is one.", call, diagnostics);
  return [];
}

function defaultValue(expression: Expression, type: Type, diagnostics: Diagnostics): Value | undefined {
  const converted = convert(evaluate(expression, constantScope(), diagnostics), type);
  if ("value" in converted) return converted.value;
  const detail = `This default does not fit the attribute's type: ${describeFailure(converted)}.`;
  diagnostics.push(error("Invalid default value for optional attribute", detail, expression.range));
  return undefined;
}

function invalid(detail: string, expression: Expression, diagnostics: Diagnostics): TypeConstraint {
  diagnostics.push(error("Invalid type specification", detail, expression.range));
  return ANY;
}
