import { sortedMap } from "../values/type.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "./schema.ts";

/** A schema written out in code, for built-in providers, backends and provisioners. */
export function blockSchema(
  attributes: Readonly<Record<string, AttributeSchema>>,
  blocks: Readonly<Record<string, NestedBlockSchema>> = {},
): BlockSchema {
  return { attributes: sortedMap(Object.entries(attributes)), blocks: sortedMap(Object.entries(blocks)) };
}
