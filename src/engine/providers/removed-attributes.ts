import { type Json, parseJson, stringifyJson } from "../../values/json.ts";
import type { Type } from "../../values/type.ts";

/** Providers drop attributes without raising their schema's version, and then refuse a state that has them. */
export function withoutRemovedAttributes(text: string, type: Type): string {
  // The native parser rounds numbers, so it only finds out whether there is anything to do.
  if (!hasRemoved(JSON.parse(text), type)) return text;
  return stringifyJson(prune(parseJson(text), type));
}

function memberType(type: Type, key: string): Type | undefined {
  if (type.kind === "object") return type.attributes.get(key);
  return "element" in type ? type.element : undefined;
}

function hasRemoved(json: unknown, type: Type): boolean {
  if (typeof json !== "object" || json === null) return false;
  if (Array.isArray(json)) return "element" in type && json.some((item) => hasRemoved(item, type.element));
  if (type.kind !== "object" && type.kind !== "map") return false;
  return Object.entries(json).some(([key, member]) => {
    const inner = memberType(type, key);
    return !inner || hasRemoved(member, inner);
  });
}

function prune(json: Json, type: Type): Json {
  if (Array.isArray(json)) return "element" in type ? json.map((item) => prune(item, type.element)) : json;
  if (!(json instanceof Map) || (type.kind !== "object" && type.kind !== "map")) return json;
  const kept = new Map<string, Json>();
  for (const [key, member] of json) {
    const inner = memberType(type, key);
    if (inner) kept.set(key, prune(member, inner));
  }
  return kept;
}
