import { listValue, objectValue, setValue, unknownValue } from "../values/construct.ts";
import { hasDynamicTypes } from "../values/type-relations.ts";
import type { Value } from "../values/value.ts";
import { mapElements } from "./containers.ts";
import { impliedType } from "./implied-type.ts";
import { absentBlocks, mapObjects } from "./members.ts";
import type { BlockSchema, NestedBlockSchema } from "./schema.ts";

/** The old plugin SDK sends null or unknown for collections of blocks, which the protocol does not allow. */
export function normaliseBlocks(object: Value, block: BlockSchema): Value {
  if (block.blocks.size === 0) return object;
  return mapElements(object, (value, name) => {
    const nested = block.blocks.get(String(name));
    if (!nested || nested.nesting === "map") return value;
    if (value.kind !== "null" && value.kind !== "unknown") {
      return mapObjects(value, nested, (each) => normaliseBlocks(each, nested.block));
    }
    if (hasDynamicTypes(impliedType(nested.block))) return value;
    return value.kind === "null" ? absentBlocks(nested) : placeholder(nested);
  });
}

/** One block whose attributes are all unknown. */
function placeholder(nested: NestedBlockSchema): Value {
  if (nested.nesting === "map") return absentBlocks(nested);
  const type = impliedType(nested.block);
  const object = objectValue(
    [...type.attributes].map(([name, member]) => {
      const inner = nested.block.blocks.get(name);
      return [name, inner ? placeholder(inner) : unknownValue(member)] as const;
    }),
  );
  if (nested.nesting === "list") return listValue(type, [object]);
  return nested.nesting === "set" ? setValue(type, [object]) : object;
}
