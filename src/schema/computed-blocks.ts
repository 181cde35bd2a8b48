import { nullValue } from "../values/construct.ts";
import type { Value } from "../values/value.ts";
import { elementsOf, isSingle, mapElements } from "./containers.ts";
import { nestedBlockType } from "./implied-type.ts";
import { mapObjects } from "./members.ts";
import type { BlockSchema } from "./schema.ts";

const found = new WeakMap<BlockSchema, boolean>();

function hasComputedBlocks(schema: BlockSchema): boolean {
  const has =
    found.get(schema) ?? [...schema.blocks.values()].some(({ block }) => block.computed || hasComputedBlocks(block));
  found.set(schema, has);
  return has;
}

/** Null in place of an empty collection tells the provider that it may supply blocks of its own. */
export function withComputedBlocksUnset(schema: BlockSchema, config: Value): Value {
  if (!hasComputedBlocks(schema)) return config;
  return mapElements(config, (value, name) => {
    const nested = schema.blocks.get(String(name));
    if (!nested || value.kind === "unknown") return value;
    const isUnset = nested.block.computed && !isSingle(nested.nesting) && [...elementsOf(value)].length === 0;
    if (isUnset) return nullValue(nestedBlockType(nested));
    return mapObjects(value, nested, (object) => withComputedBlocksUnset(nested.block, object));
  });
}
