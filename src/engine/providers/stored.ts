import { compareText } from "../../addresses/text-order.ts";
import { elementOf, entryOf, mapElements } from "../../schema/containers.ts";
import { attributesType, impliedType } from "../../schema/implied-type.ts";
import { schemaForStored } from "../../schema/later-block.ts";
import type { IdentitySchema, ResourceSchema } from "../../schema/schema.ts";
import { sensitivePaths } from "../../schema/sensitivity.ts";
import { withoutWriteOnly } from "../../schema/write-only.ts";
import type { StoredObject } from "../../state/model.ts";
import { objectValue, stringValue } from "../../values/construct.ts";
import { JsonError, parseJson, stringifyJson } from "../../values/json.ts";
import { impliedValue, jsonToValue, valueToJson } from "../../values/json-codec.ts";
import { unmarkDeep, withMarks } from "../../values/marks.ts";
import { toSafeInteger } from "../../values/number.ts";
import type { Type } from "../../values/type.ts";
import { type Path, SENSITIVE, type Value } from "../../values/value.ts";
import { unknownAsNull } from "../../values/walk.ts";
import { received } from "./received.ts";
import { withoutRemovedAttributes } from "./removed-attributes.ts";
import type { LiveObject, Subject } from "./subject.ts";

export type StoredFacts = Pick<
  StoredObject,
  "tainted" | "dependencies" | "createBeforeDestroy" | "notes" | "unknownKeys"
>;

export function storeObject(
  live: LiveObject,
  schema: ResourceSchema,
  identitySchema: IdentitySchema | undefined,
  facts: StoredFacts,
): StoredObject {
  const value = withoutWriteOnly(live.value, schema.block);
  const identity =
    identitySchema && live.identity && live.identity.kind !== "null"
      ? { version: identitySchema.version, json: encode(live.identity, attributesType(identitySchema.attributes)) }
      : undefined;
  return {
    tainted: facts.tainted,
    schemaVersion: schema.version,
    attributes: encode(value, impliedType(schema.block)),
    sensitivePaths: sensitivePaths(value),
    private: live.private?.length ? live.private : undefined,
    identity,
    dependencies: sorted(facts.dependencies),
    createBeforeDestroy: facts.createBeforeDestroy,
    notes: facts.notes,
    unknownKeys: facts.unknownKeys,
  };
}

/** The stored value with its marks. Where the schema is missing or does not fit, the JSON's own types are used. */
export function readStored(stored: StoredObject, given: ResourceSchema | undefined): Value {
  const schema = schemaForStored(given, stored.attributes);
  if (stored.flatAttributes) {
    return objectValue([...stored.flatAttributes].map(([key, text]) => [key, stringValue(text)] as const));
  }
  const typed = schema && decode(stored.attributes, impliedType(schema.block));
  if (typed) return received({ schema }, typed, stored.sensitivePaths);
  const value = stored.sensitivePaths.reduce(markNearest, impliedValue(parseJson(stored.attributes)));
  return schema ? received({ schema }, value, []) : value;
}

export function readIdentity(stored: StoredObject, schema: IdentitySchema | undefined): Value | undefined {
  if (!stored.identity) return undefined;
  const { json } = stored.identity;
  return (schema && decode(json, attributesType(schema.attributes))) ?? impliedValue(parseJson(json));
}

function encode(value: Value, type: Type): string {
  return stringifyJson(valueToJson(unmarkDeep(value.whollyKnown ? value : unknownAsNull(value)), type));
}

function decode(text: string, type: Type): Value | undefined {
  try {
    return jsonToValue(parseJson(text), type);
  } catch (cause) {
    if (!(cause instanceof JsonError)) throw cause;
    const pruned = withoutRemovedAttributes(text, type);
    return pruned === text ? undefined : decode(pruned, type);
  }
}

/** Without types a path may not fit exactly. Hiding too much is the safe way to be wrong. */
function markNearest(value: Value, [step, ...rest]: Path): Value {
  let key: string | number | undefined;
  if (step?.kind === "attribute") key = step.name;
  else if (step?.key.kind === "string") key = step.key.value;
  else if (step?.key.kind === "number") key = toSafeInteger(step.key.value);
  const wrapped =
    value.kind === "object" && value.entries.size === 2 && entryOf(value, "type") && entryOf(value, "value");
  if (key === undefined || wrapped || !elementOf(value, key)) return withMarks(value, SENSITIVE);
  return mapElements(value, (element, at) => (at === key ? markNearest(element, rest) : element));
}

/** The instances of a block share one list, so it is copied only when it must be. */
function sorted(names: readonly string[]): readonly string[] {
  const inOrder = names.every((name, index) => index === 0 || compareText(names[index - 1] ?? "", name) < 0);
  return inOrder ? names : [...new Set(names)].sort(compareText);
}

export function toStored(subject: Subject, live: LiveObject, facts: StoredFacts): StoredObject | undefined {
  if (live.value.kind === "null") return undefined;
  return storeObject(live, subject.schema, subject.provider.schema.identity(subject.address.type), facts);
}

export function storedData(subject: Subject, value: Value): StoredObject | undefined {
  const facts = { tainted: false, dependencies: [], createBeforeDestroy: false };
  return toStored(subject, { value, private: undefined, identity: undefined }, facts);
}
