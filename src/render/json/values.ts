import { type Json, JsonNumber } from "../../values/json.ts";
import { formatNumber } from "../../values/number.ts";
import { isMapping, isSequence, type Path, SENSITIVE, type Value } from "../../values/value.ts";

/** A value without its types. An unknown is left out, or is null where leaving it out would shift a sequence. */
export function knownJson(value: Value): Json | undefined {
  if (value.kind === "unknown") return undefined;
  if (value.kind === "null") return null;
  if (value.kind === "number") return new JsonNumber(formatNumber(value.value));
  if (isSequence(value)) return value.items.map((item) => knownJson(item) ?? null);
  return isMapping(value) ? membersOf(value.entries, knownJson, undefined) : value.value;
}

/** The value's shape, with true for each unknown. */
export function unknownMask(value: Value): Json {
  if (isSequence(value)) return value.items.map(unknownMask);
  return isMapping(value) ? membersOf(value.entries, unknownMask, false) : value.kind === "unknown";
}

/** The value's shape, with true for each sensitive part. */
export function sensitiveMask(value: Value): Json {
  if (value.marks & SENSITIVE) return true;
  if (isSequence(value)) return value.items.map(sensitiveMask);
  if (isMapping(value)) return membersOf(value.entries, sensitiveMask, false);
  if (value.kind !== "unknown") return false;
  const { kind } = value.type;
  if (kind === "list" || kind === "set" || kind === "tuple") return [];
  return kind === "map" || kind === "object" ? new Map() : false;
}

export function pathJson(path: Path): Json {
  return path.map((step) => (step.kind === "attribute" ? step.name : (knownJson(step.key) ?? null)));
}

function membersOf(
  entries: ReadonlyMap<string, Value>,
  describe: (value: Value) => Json | undefined,
  omitted: false | undefined,
): Json {
  const members = new Map<string, Json>();
  for (const [key, value] of entries) {
    const json = describe(value);
    if (json !== omitted && json !== undefined) members.set(key, json);
  }
  return members;
}
