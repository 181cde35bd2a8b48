import { DYNAMIC, listType, mapType, type ObjectType, objectType, setType, type Type } from "../values/type.ts";
import { hasDynamicTypes, withoutOptional } from "../values/type-relations.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "./schema.ts";

const impliedTypes = new WeakMap<BlockSchema, ObjectType>();

/** The type of the object that a body decodes to. */
export function impliedType(block: BlockSchema): ObjectType {
  let type = impliedTypes.get(block);
  if (!type) {
    const members: [string, Type][] = [];
    for (const [name, attribute] of block.attributes) members.push([name, withoutOptional(attribute.type)]);
    for (const [name, nested] of block.blocks) members.push([name, nestedBlockType(nested)]);
    type = objectType(members);
    impliedTypes.set(block, type);
  }
  return type;
}

/** Blocks with a dynamic part may each have another type, so they travel as a tuple or object of no fixed type. */
export function nestedBlockType({ nesting, block }: NestedBlockSchema): Type {
  const element = impliedType(block);
  if (nesting === "list") return hasDynamicTypes(element) ? DYNAMIC : listType(element);
  if (nesting === "map") return hasDynamicTypes(element) ? DYNAMIC : mapType(element);
  return nesting === "set" ? setType(element) : element;
}

export function attributesType(attributes: ReadonlyMap<string, AttributeSchema>): ObjectType {
  return objectType([...attributes].map(([name, attribute]) => [name, withoutOptional(attribute.type)] as const));
}

/** What an argument is converted to: within a nested type, only the required attributes must be written. */
export function argumentType({ type, nested }: AttributeSchema): Type {
  if (!nested) return type;
  const members = [...nested.attributes];
  const object = objectType(
    members.map(([name, attribute]) => [name, argumentType(attribute)] as const),
    new Set(members.filter(([, attribute]) => !attribute.required).map(([name]) => name)),
  );
  return nested.nesting === "single" || nested.nesting === "group" ? object : { kind: nested.nesting, element: object };
}
