import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { type SourceFile, spanning } from "../diagnostics/range.ts";
import type { Attribute, Block, Body, Expression } from "./tree.ts";

export function isJsonFile(file: SourceFile): boolean {
  return file.name.endsWith(".json");
}

/** An object, or an array of objects, read as a body. A property named "//" is a comment. */
export function jsonBody(value: Expression, diagnostics: Diagnostics): Body {
  const attributes = properties(value, diagnostics).filter(({ name }) => name !== "//");
  return { syntax: "json", attributes, blocks: [], range: value.range };
}

/** The blocks that a property stands for: one level of objects for each label, then a body or an array of bodies. */
export function jsonBlocks(attribute: Attribute, labelCount: number, diagnostics: Diagnostics): Block[] {
  const blocks: Block[] = [];
  const visit = ({ expression, nameRange }: Attribute, labels: readonly string[]): void => {
    if (labels.length < labelCount) {
      const before = diagnostics.length;
      const labelled = properties(expression, diagnostics);
      if (labelled.length === 0 && diagnostics.length === before) {
        const detail = `Expected a property here, whose name is a label of the ${attribute.name} block.`;
        diagnostics.push(error("Missing block label", detail, expression.range));
      }
      for (const property of labelled) visit(property, [...labels, property.name]);
    } else if (!isNull(expression)) {
      for (const item of expression.kind === "tuple" ? expression.items : [expression]) {
        const body = jsonBody(item, diagnostics);
        blocks.push({ type: attribute.name, labels, body, header: nameRange, range: spanning(nameRange, item.range) });
      }
    }
  };
  visit(attribute, []);
  return blocks;
}

function isNull(expression: Expression): boolean {
  return expression.kind === "literal" && expression.value.kind === "null";
}

function properties(value: Expression, diagnostics: Diagnostics): Attribute[] {
  if (value.kind === "invalid" || isNull(value)) return [];
  return (value.kind === "tuple" ? value.items : [value]).flatMap((object) => {
    if (object.kind !== "object") {
      diagnostics.push(error("Incorrect JSON value type", "Expected an object, or an array of objects.", object.range));
      return [];
    }
    return object.items.map(({ key, value: expression }) => ({
      name: key.kind === "jsonString" ? key.text : "",
      nameRange: key.range,
      expression,
      range: spanning(key.range, expression.range),
    }));
  });
}
