import { listValue, mapValue, nullValue, objectValue, setValue, tupleValue } from "../values/construct.ts";
import type { Path, Value } from "../values/value.ts";
import { isSingle, mapElements } from "./containers.ts";
import { impliedType, nestedBlockType } from "./implied-type.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "./schema.ts";

export type AttributeFlag = "computed" | "sensitive" | "writeOnly";

const nestedAttributes = new WeakMap<AttributeSchema, NestedBlockSchema>();
const flagsFound = new WeakMap<BlockSchema, Partial<Record<AttributeFlag, boolean>>>();

/** The objects under a name, be it a nested block or an attribute with a nested type. Most rules treat both alike. */
export function nestedUnder(block: BlockSchema, name: string): NestedBlockSchema | undefined {
  const attribute = block.attributes.get(name);
  if (!attribute) return block.blocks.get(name);
  if (!attribute.nested) return undefined;
  let nested = nestedAttributes.get(attribute);
  if (!nested) {
    const { nesting, attributes } = attribute.nested;
    nested = { nesting, block: { attributes, blocks: new Map() } };
    nestedAttributes.set(attribute, nested);
  }
  return nested;
}

/** Whether any attribute, at any depth, has the flag. */
export function hasFlag(block: BlockSchema, flag: AttributeFlag): boolean {
  let found = flagsFound.get(block);
  if (!found) {
    found = {};
    flagsFound.set(block, found);
  }
  found[flag] ??= [...block.attributes.keys(), ...block.blocks.keys()].some((name) => {
    const nested = nestedUnder(block, name);
    return block.attributes.get(name)?.[flag] === true || (nested !== undefined && hasFlag(nested.block, flag));
  });
  return found[flag];
}

/** Changes the value of every attribute with the flag, innermost first. */
export function mapFlagged(
  object: Value,
  block: BlockSchema,
  flag: AttributeFlag,
  change: (value: Value, attribute: AttributeSchema) => Value,
): Value {
  if (!hasFlag(block, flag)) return object;
  return mapElements(object, (value, key) => {
    const nested = nestedUnder(block, String(key));
    const inner = nested ? mapObjects(value, nested, (each) => mapFlagged(each, nested.block, flag, change)) : value;
    const attribute = block.attributes.get(String(key));
    return attribute?.[flag] ? change(inner, attribute) : inner;
  });
}

export function mapObjects(value: Value, nested: NestedBlockSchema, change: (object: Value) => Value): Value {
  return isSingle(nested.nesting) ? change(value) : mapElements(value, change);
}

/** The attributes that a path passes through, outermost first. */
export function attributesAlong(block: BlockSchema, path: Path): AttributeSchema[] {
  const passed: AttributeSchema[] = [];
  let current: BlockSchema | undefined = block;
  for (let at = 0; current && at < path.length; at++) {
    const step = path[at];
    if (step?.kind !== "attribute") break;
    const attribute = current.attributes.get(step.name);
    if (attribute) passed.push(attribute);
    const nested = nestedUnder(current, step.name);
    if (nested && !isSingle(nested.nesting)) at++;
    current = nested?.block;
  }
  return passed;
}

/** What an empty body decodes to. */
function emptyObject(block: BlockSchema): Value {
  return objectValue(
    [...impliedType(block).attributes].map(([name, type]) => {
      const nested = block.blocks.get(name);
      return [name, nested ? absentBlocks(nested) : nullValue(type)] as const;
    }),
  );
}

/** What stands for no block at all: only a single block is ever null. */
export function absentBlocks(nested: NestedBlockSchema): Value {
  const element = impliedType(nested.block);
  const untyped = nestedBlockType(nested).kind === "dynamic";
  switch (nested.nesting) {
    case "single":
      return nullValue(element);
    case "group":
      return emptyObject(nested.block);
    case "list":
      return untyped ? tupleValue([]) : listValue(element, []);
    case "map":
      return untyped ? objectValue([]) : mapValue(element, []);
    case "set":
      return setValue(element, []);
  }
}
