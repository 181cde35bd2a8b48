import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import { ANY, applyConstraint, parseTypeConstraint, type TypeConstraint } from "../../language/type-constraint.ts";
import { bodyContent } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { keywordOf, literalString, withoutJsonTemplates } from "../../syntax/static.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { describeFailure } from "../../values/convert.ts";
import { DYNAMIC, listType, mapType, STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { VariableConfig } from "../model.ts";
import type { MergedBlock } from "../overrides.ts";
import { checkName, constantBool, constantString, shape } from "./arguments.ts";
import { decodeConditions } from "./conditions.ts";

const VARIABLE = shape(
  ["type", "default", "description", "deprecated", "sensitive", "ephemeral", "nullable", "const"],
  { validation: 0 },
  { maps: ["default"] },
);

const RESERVED = "source version providers count for_each depends_on lifecycle locals provider _".split(" ");

const SHORTHANDS = new Map([
  ["string", STRING],
  ["list", listType(DYNAMIC)],
  ["map", mapType(DYNAMIC)],
]);

export function decodeVariable(
  { labels: [name = ""], body, header, layers = [body] }: MergedBlock,
  diagnostics: Diagnostics,
): VariableConfig {
  checkName("variable", name, header, diagnostics);
  if (RESERVED.includes(name)) {
    const detail = `"${name}" has its own meaning in a module block, so no variable can have that name.`;
    diagnostics.push(error("Invalid variable name", detail, header));
  }
  const content = bodyContent(body, VARIABLE, diagnostics);
  const { attributes } = content;
  const type = attributes.get("type");
  const nullable = constantBool(attributes.get("nullable"), diagnostics) ?? true;
  const sensitive = constantBool(attributes.get("sensitive"), diagnostics) ?? false;
  const ephemeral = constantBool(attributes.get("ephemeral"), diagnostics) ?? false;
  const isConst = constantBool(attributes.get("const"), diagnostics) ?? false;
  if (isConst && (sensitive || ephemeral)) {
    const summary = `Const variable cannot be ${sensitive ? "sensitive" : "ephemeral"}`;
    diagnostics.push(error(summary, "Remove one of the two settings.", header));
  }
  return {
    name,
    ...typeAndDefault(layers, nullable, diagnostics),
    typed: type !== undefined,
    oldList: type !== undefined && literalString(type.expression) === "list",
    description: constantString(attributes.get("description"), diagnostics),
    deprecated: constantString(attributes.get("deprecated"), diagnostics),
    sensitive,
    ephemeral,
    nullable,
    const: isConst,
    validations: decodeConditions(content, "validation", diagnostics, name),
    range: header,
  };
}

/** At the top, `list` and `map` may stand without an element type. */
export function decodeType(expression: Expression, diagnostics: Diagnostics): TypeConstraint {
  const quoted = literalString(expression);
  const type = SHORTHANDS.get(quoted ?? keywordOf(expression) ?? "");
  if (!type) return parseTypeConstraint(expression, diagnostics);
  if (quoted) diagnostics.push(legacyWarning("a type in quotes", expression.range));
  return { type, defaults: undefined };
}

/**
 * As in the stock tools, the default takes on the type of each override in turn, and the defaults of optional
 * attributes stay those of the original block.
 */
function typeAndDefault(
  layers: readonly Body[],
  nullable: boolean,
  diagnostics: Diagnostics,
): Pick<VariableConfig, "constraint" | "default"> {
  let constraint = ANY;
  let written: Expression | undefined;
  let value: Value | undefined;
  const refuse = (detail: string): Value => {
    diagnostics.push(error("Invalid default value for variable", detail, written?.range));
    return UNKNOWN;
  };
  const fit = (given: Value, wanted: TypeConstraint): Value => {
    const converted = applyConstraint(given, wanted);
    if ("value" in converted) return converted.value;
    return refuse(`The default does not fit the variable's type: ${describeFailure(converted)}.`);
  };
  for (const [index, body] of layers.entries()) {
    const { attributes } = bodyContent(body, VARIABLE, []);
    const [type, fallback] = [attributes.get("type"), attributes.get("default")];
    const own = type ? decodeType(type.expression, diagnostics) : ANY;
    if (type) constraint = index === 0 ? own : { ...constraint, type: own.type };
    if (fallback) {
      written = fallback.expression;
      value = fit(evaluate(withoutJsonTemplates(written), constantScope(), diagnostics), own);
    }
    if (value && index > 0) value = fit(value, { ...constraint, defaults: undefined });
  }
  if (value && layers.length > 1) value = fit(value, constraint);
  if (value?.kind === "null" && !nullable) value = refuse("The default cannot be null when nullable = false.");
  return { constraint, default: value };
}
