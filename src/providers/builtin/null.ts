import type { RawObject } from "../../engine/ports/provider.ts";
import { blockSchema } from "../../schema/build.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import { mapValue, nullValue, objectValue, stringValue, unknownValue } from "../../values/construct.ts";
import { identical } from "../../values/equality.ts";
import { attributeStep } from "../../values/path.ts";
import { mapType, STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { attribute, withAttributes } from "./attributes.ts";
import { type BuiltinData, type BuiltinResource, decodeRaw } from "./provider.ts";

const STRINGS = mapType(STRING);

const schema: ResourceSchema = {
  version: 0,
  block: blockSchema({
    id: { type: STRING, computed: true, description: "A random number, chosen on creation." },
    triggers: { type: STRINGS, optional: true, description: "A change to any of these replaces the resource." },
  }),
};

export const NULL_RESOURCE: BuiltinResource = {
  schema,
  decode: decodeNullResource,
  plan(prior, proposed) {
    if (prior.kind === "null") {
      return { value: withAttributes(proposed, { id: unknownValue(STRING) }), requiresReplace: [] };
    }
    const fires = triggersFire(attribute(prior, "triggers"), attribute(proposed, "triggers"));
    return { value: proposed, requiresReplace: fires ? [[attributeStep("triggers")]] : [] };
  },
  apply: (planned) =>
    attribute(planned, "id").kind === "unknown" ? withAttributes(planned, { id: randomNumber() }) : planned,
};

export const NULL_DATA_SOURCE: BuiltinData = {
  schema: {
    version: 0,
    block: {
      ...blockSchema({
        has_computed_default: {
          type: STRING,
          optional: true,
          computed: true,
          description: 'Comes back as given, or as "default".',
        },
        id: { type: STRING, computed: true, deprecated: true, description: 'Always "static".' },
        inputs: { type: STRINGS, optional: true, description: "Strings to pass on as `outputs`." },
        outputs: { type: STRINGS, computed: true, description: "A copy of `inputs`." },
        random: { type: STRING, computed: true, description: "A random number, new at every read." },
      }),
      deprecated: true,
    },
  },
  validate: () => [
    {
      severity: "warning",
      summary: "Deprecated",
      detail: "Use locals or terraform_data in place of null_data_source.",
    },
  ],
  read(config) {
    const given = attribute(config, "has_computed_default");
    return withAttributes(config, {
      has_computed_default: given.kind === "null" ? stringValue("default") : given,
      id: stringValue("static"),
      outputs: attribute(config, "inputs"),
      random: randomNumber(),
    });
  },
};

/** The real provider's old releases stored no null entry, so adding one is no change, and neither is no map for an empty one. */
function triggersFire(before: Value, after: Value): boolean {
  if (after.kind === "unknown") return true;
  const entriesOf = (map: Value): ReadonlyMap<string, Value> => (map.kind === "map" ? map.entries : new Map());
  const [old, wanted] = [entriesOf(before), entriesOf(after)];
  return (
    [...old.keys()].some((key) => !wanted.has(key)) ||
    [...wanted].some(([key, value]) => !identical(old.get(key) ?? nullValue(STRING), value))
  );
}

export function decodeNullResource(raw: RawObject): Value {
  if (!raw.flat) return decodeRaw(raw, schema);
  const prefix = "triggers.";
  const triggers = [...raw.flat]
    .filter(([key]) => key.startsWith(prefix) && key !== "triggers.%" && key !== "triggers.#")
    .map(([key, text]) => [key.slice(prefix.length), stringValue(text)] as const);
  const id = raw.flat.get("id");
  return objectValue([
    ["id", id === undefined ? nullValue(STRING) : stringValue(id)],
    ["triggers", triggers.length > 0 || raw.flat.has("triggers.%") ? mapValue(STRING, triggers) : nullValue(STRINGS)],
  ]);
}

/** 63 random bits in decimal, as the real provider has them. */
function randomNumber(): Value {
  const [bits = 0n] = crypto.getRandomValues(new BigUint64Array(1));
  return stringValue(String(bits >> 1n));
}
