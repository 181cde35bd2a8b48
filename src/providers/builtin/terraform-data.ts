import { randomId } from "../../engine/model/hashing.ts";
import { blockSchema } from "../../schema/build.ts";
import { NULL, objectValue, stringValue, unknownValue } from "../../values/construct.ts";
import { identical } from "../../values/equality.ts";
import { attributeStep } from "../../values/path.ts";
import { DYNAMIC, STRING } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { attribute, withAttributes } from "./attributes.ts";
import { decodeNullResource } from "./null.ts";
import { type BuiltinResource, unsupported } from "./provider.ts";
import { applyStore, planStore, STORE } from "./store.ts";

const ATTRIBUTES = {
  id: { type: STRING, computed: true },
  input: { type: DYNAMIC, optional: true },
  output: { type: DYNAMIC, computed: true },
  triggers_replace: { type: DYNAMIC, optional: true },
};

export const TERRAFORM_DATA: BuiltinResource = {
  schema: {
    version: 0,
    block: blockSchema(ATTRIBUTES),
    laterBlock: { name: "store", schema: { version: 0, block: blockSchema(ATTRIBUTES, { store: STORE }) } },
  },
  // Terraform declares this identity and never stores one.
  identity: { version: 0, attributes: new Map([["id", { type: STRING, required: true }]]) },

  plan(prior, proposed) {
    const planned = planAttributes(prior, proposed);
    const store = attribute(proposed, "store");
    if (store.kind !== "object") return planned;
    const { value, replaces } = planStore(attribute(prior, "store"), store);
    const paths = replaces ? [["store", "input"].map(attributeStep)] : [];
    return {
      value: withAttributes(planned.value, { store: value }),
      requiresReplace: [...planned.requiresReplace, ...paths],
    };
  },

  apply(planned, config) {
    const id = attribute(planned, "id");
    const output = attribute(planned, "output");
    const store = attribute(planned, "store");
    return withAttributes(planned, {
      id: id.kind === "unknown" ? stringValue(randomId()) : id,
      output: output.kind === "unknown" ? attribute(planned, "input") : output,
      ...(store.kind === "object" && { store: applyStore(store, attribute(config, "store")) }),
    });
  },

  import: (id) => holding(id, NULL),

  move({ source, sourceType, raw }) {
    if (source.namespace !== "hashicorp" || source.type !== "null" || sourceType !== "null_resource") {
      unsupported(`Only a null_resource can be moved to a terraform_data, and this is a ${sourceType}.`);
    }
    const old = decodeNullResource(raw);
    const triggers = attribute(old, "triggers");
    // An object, because that is what `triggers_replace = { ... }` evaluates to.
    return holding(attribute(old, "id"), isMapping(triggers) ? objectValue(triggers.entries) : NULL);
  },
};

function holding(id: Value, triggers: Value): Value {
  return withAttributes(NULL, { id, input: NULL, output: NULL, triggers_replace: triggers });
}

function planAttributes(prior: Value, proposed: Value): ReturnType<BuiltinResource["plan"]> {
  const input = attribute(proposed, "input");
  const unchanged = (name: string): boolean => identical(attribute(prior, name), attribute(proposed, name));
  if (prior.kind !== "null" && unchanged("triggers_replace")) {
    const value = unchanged("input") ? proposed : withAttributes(proposed, { output: unknownValue(input.type) });
    return { value, requiresReplace: [] };
  }
  const value = withAttributes(proposed, {
    id: unknownValue(STRING, { notNull: true }),
    output: input.kind === "null" ? input : unknownValue(input.type),
  });
  return { value, requiresReplace: prior.kind === "null" ? [] : [[attributeStep("triggers_replace")]] };
}
