import { entryOf } from "../../schema/containers.ts";
import { NULL, objectValue } from "../../values/construct.ts";
import { isMapping, type Value } from "../../values/value.ts";

export function attribute(object: Value, name: string): Value {
  return entryOf(object, name) ?? NULL;
}

export function withAttributes(object: Value, changes: Readonly<Record<string, Value>>): Value {
  return objectValue([...(isMapping(object) ? object.entries : []), ...Object.entries(changes)]);
}
