import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { stringValue } from "../values/construct.ts";
import { insideQuotes } from "./parse-json.ts";
import { parseText } from "./parse-text.ts";
import type { Expression } from "./tree.ts";

/** Where native syntax has a bare reference, keyword or type, JSON has it in a string. This reads such a string. */
export function staticExpression(expression: Expression): Expression {
  return expression.kind === "jsonString" ? (parseQuoted(expression.text, expression.range) ?? expression) : expression;
}

/** The text of a string without interpolation. */
export function literalString(expression: Expression): string | undefined {
  return expression.kind === "literal" && expression.value.kind === "string" ? expression.value.value : undefined;
}

/** The expression that a quoted string spells, as in `"aws_instance.web"`. */
export function unquote(expression: Expression): Expression | undefined {
  const text = literalString(expression);
  return text === undefined ? undefined : parseQuoted(text, expression.range);
}

function parseQuoted(text: string, range: Range): Expression | undefined {
  const problems: Diagnostics = [];
  const parsed = parseText("expression", text, insideQuotes(range), problems);
  return problems.length > 0 ? undefined : parsed;
}

export function keywordOf(expression: Expression): string | undefined {
  const bare = staticExpression(expression);
  if (bare.kind === "variable") return bare.name;
  if (bare.kind !== "literal") return undefined;
  if (bare.value.kind === "bool") return String(bare.value.value);
  return bare.value.kind === "null" ? "null" : undefined;
}

/** The items of a list that is written out. */
export function staticList(expression: Expression): readonly Expression[] | undefined {
  return expression.kind === "tuple" ? expression.items : undefined;
}

/** For places where a JSON string is plain text and no template: defaults, variable files, backend settings. */
export function withoutJsonTemplates(expression: Expression): Expression {
  switch (expression.kind) {
    case "jsonString":
      return {
        ...expression,
        inner: { kind: "literal", range: expression.range, value: stringValue(expression.text) },
      };
    case "tuple":
      return { ...expression, items: expression.items.map(withoutJsonTemplates) };
    case "object": {
      const items = expression.items.map(({ key, value }) => ({
        key: withoutJsonTemplates(key),
        value: withoutJsonTemplates(value),
      }));
      return { ...expression, items };
    }
    default:
      return expression;
  }
}
