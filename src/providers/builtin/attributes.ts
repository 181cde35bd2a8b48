import { entryOf } from "../../schema/containers.ts";
import { NULL, objectOfType, objectValue } from "../../values/construct.ts";
import { isMapping, type Value } from "../../values/value.ts";

export function attribute(object: Value, name: string): Value {
  return entryOf(object, name) ?? NULL;
}

export function withAttributes(object: Value, changes: Readonly<Record<string, Value>>): Value {
  if (
    object.kind === "object" &&
    object.type.kind === "object" &&
    Object.keys(changes).every((name) => object.entries.has(name))
  )
    return objectOfType(object.type, (name) => changes[name] ?? attribute(object, name));
  return objectValue([...(isMapping(object) ? object.entries : []), ...Object.entries(changes)]);
}
