import { quote } from "../addresses/address.ts";
import { compareText } from "../addresses/text-order.ts";
import { valueAsExpression } from "../language/functions/tfvars.ts";
import { isIdentifier } from "../syntax/token.ts";
import { nullValue } from "../values/construct.ts";
import { JsonError, MAX_DECODED_DEPTH, parseJson } from "../values/json.ts";
import { impliedValue } from "../values/json-codec.ts";
import type { Value } from "../values/value.ts";
import { elementsOf, entryOf, isSingle, mapElements } from "./containers.ts";
import { mapObjects, nestedUnder } from "./members.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "./schema.ts";

/** What of an object a configuration could have said, for a provider that cannot tell us itself. */
export function configurablePart(object: Value, block: BlockSchema, isTop = true): Value {
  return mapElements(object, (value, key) => {
    const name = String(key);
    const attribute = block.attributes.get(name);
    const nested = nestedUnder(block, name);
    // The old plugin SDK calls every `id` optional, and stores "" for a string that was not set.
    const isDecided = attribute?.computed && (!attribute.optional || (isTop && name === "id"));
    const isUnset = attribute?.optional && value.kind === "string" && value.value === "";
    if (isDecided || isUnset || (attribute ?? nested?.block)?.deprecated) return nullValue(value.type);
    return nested ? mapObjects(value, nested, (each) => configurablePart(each, nested.block, false)) : value;
  });
}

/** The lines of a block's body that give this value, not yet indented. No sensitive attribute's value is written. */
export function bodyLines(object: Value, block: BlockSchema): string[] {
  const inOrder = <T>(
    members: ReadonlyMap<string, T>,
    lines: (name: string, value: Value, member: T) => string[],
  ): string[] =>
    [...members]
      .sort(([left], [right]) => compareText(left, right))
      .flatMap(([name, member]) => {
        const value = entryOf(object, name);
        return value ? lines(name, value, member) : [];
      });
  return [
    ...inOrder(block.attributes, (name, value, attribute) => {
      if (attribute.deprecated || (attribute.computed && value.kind === "null")) return [];
      return [`${name} = ${argumentText(value, attribute, nestedUnder(block, name))}`];
    }),
    ...inOrder(block.blocks, blockLines),
  ];
}

function blockLines(type: string, value: Value, { nesting, block }: NestedBlockSchema): string[] {
  if (value.kind === "null") return [];
  if (isSingle(nesting)) return [`${type} ${braced(value, block)}`];
  return Array.from(
    elementsOf(value),
    ([key, each]) => `${type} ${typeof key === "string" ? `${quote(key)} ` : ""}${braced(each, block)}`,
  );
}

function braced(object: Value, block: BlockSchema): string {
  return ["{", ...bodyLines(object, block), "}"].join("\n");
}

function argumentText(value: Value, { sensitive }: AttributeSchema, nested: NestedBlockSchema | undefined): string {
  if (!nested) return sensitive ? "null # sensitive" : plainText(value);
  const { nesting, block } = nested;
  const isList = nesting === "list" || nesting === "set";
  if (sensitive) return `${isList ? "[]" : "{}"} # sensitive`;
  if (value.kind === "null") return "null";
  if (isSingle(nesting)) return braced(value, block);
  const items = Array.from(elementsOf(value), ([key, each]) =>
    typeof key === "string"
      ? `${isIdentifier(key) ? key : quote(key)} = ${braced(each, block)}`
      : `${braced(each, block)},`,
  );
  return [isList ? "[" : "{", ...items, isList ? "]" : "}"].join("\n");
}

/** A JSON document, such as a policy, is written as a call of `jsonencode`. */
function plainText(value: Value): string {
  const document = value.kind === "string" ? documentIn(value.value) : undefined;
  const text = document ? `jsonencode(${valueAsExpression(document)})` : valueAsExpression(value);
  // As an object's first key, a bare `for` would begin a for expression.
  return text.replaceAll("{\nfor ", '{\n"for" ');
}

function documentIn(text: string): Value | undefined {
  try {
    const json = parseJson(text, MAX_DECODED_DEPTH);
    return json === null || json instanceof Map || Array.isArray(json) ? impliedValue(json) : undefined;
  } catch (cause) {
    if (cause instanceof JsonError) return undefined;
    throw cause;
  }
}
