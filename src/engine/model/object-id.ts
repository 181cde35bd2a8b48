import { formatNumber } from "../../values/number.ts";
import { isMapping, type Value } from "../../values/value.ts";

/** Undefined when there is nothing to tell one object from another. */
export type Identity = string | { readonly unknown: true } | undefined;

export function idOf(object: Value | undefined): Identity {
  if (object?.kind === "unknown") {
    return object.type.kind === "object" && !object.type.attributes.has("id") ? undefined : { unknown: true };
  }
  const id = object && isMapping(object) ? object.entries.get("id") : undefined;
  if (id?.kind === "unknown") return { unknown: true };
  return id?.kind === "string" ? id.value : id?.kind === "number" ? formatNumber(id.value) : undefined;
}

export function publicId(value: Value | undefined): string | undefined {
  const id = value && isMapping(value) && !value.marks ? value.entries.get("id") : undefined;
  return id?.kind === "string" && !id.marks ? id.value : undefined;
}
