import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import { constantScope } from "../../language/scopes.ts";
import { ANY, applyConstraint, parseTypeConstraint, type TypeConstraint } from "../../language/type-constraint.ts";
import { bodyContent } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { keywordOf, literalString, withoutJsonTemplates } from "../../syntax/static.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { describeFailure } from "../../values/convert.ts";
import { DYNAMIC, listType, mapType, STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { VariableConfig } from "../model.ts";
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

export function decodeVariable({ labels: [name = ""], body, header }: Block, diagnostics: Diagnostics): VariableConfig {
  checkName("variable", name, header, diagnostics);
  if (RESERVED.includes(name)) {
    const detail = `"${name}" has its own meaning in a module block, so no variable can have that name.`;
    diagnostics.push(error("Invalid variable name", detail, header));
  }
  const content = bodyContent(body, VARIABLE, diagnostics);
  const { attributes } = content;
  const type = attributes.get("type");
  const constraint = type ? decodeType(type.expression, diagnostics) : ANY;
  const nullable = constantBool(attributes.get("nullable"), diagnostics) ?? true;
  const fallback = attributes.get("default")?.expression;
  const sensitive = constantBool(attributes.get("sensitive"), diagnostics) ?? false;
  const ephemeral = constantBool(attributes.get("ephemeral"), diagnostics) ?? false;
  const isConst = constantBool(attributes.get("const"), diagnostics) ?? false;
  if (isConst && (sensitive || ephemeral)) {
    const summary = `Const variable cannot be ${sensitive ? "sensitive" : "ephemeral"}`;
    diagnostics.push(error(summary, "Remove one of the two settings.", header));
  }
  return {
    name,
    constraint,
    typed: type !== undefined,
    oldList: type !== undefined && literalString(type.expression) === "list",
    default: fallback && decodeDefault(fallback, constraint, nullable, diagnostics),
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

function decodeDefault(
  expression: Expression,
  constraint: TypeConstraint,
  nullable: boolean,
  diagnostics: Diagnostics,
): Value {
  const converted = applyConstraint(
    evaluate(withoutJsonTemplates(expression), constantScope(), diagnostics),
    constraint,
  );
  if ("value" in converted && (nullable || converted.value.kind !== "null")) return converted.value;
  const detail =
    "value" in converted
      ? "The default cannot be null when nullable = false."
      : `The default does not fit the variable's type: ${describeFailure(converted)}.`;
  diagnostics.push(error("Invalid default value for variable", detail, expression.range));
  return UNKNOWN;
}
