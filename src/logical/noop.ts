import { randomId } from "../engine/model/hashing.ts";
import { attribute, withAttributes } from "../providers/builtin/attributes.ts";
import { NOT_NULL, stringValue, unknownValue } from "../values/construct.ts";
import { identical } from "../values/identical.ts";
import { STRING } from "../values/type.ts";
import type { ResourceType } from "./block-types.ts";
import { NOOP_SCHEMA } from "./schemas.ts";

/** A barrier. New `triggers` give it a new `id`, in place, so that nothing behind it is destroyed first. */
export const NOOP: ResourceType = {
  schema: NOOP_SCHEMA,
  check() {},
  read: async (state) => state,

  plan(prior, proposed) {
    const stays = prior.kind !== "null" && identical(attribute(prior, "triggers"), attribute(proposed, "triggers"));
    return { value: stays ? prior : withAttributes(proposed, { id: unknownValue(STRING, NOT_NULL) }) };
  },

  async apply({ planned }) {
    const isNew = attribute(planned, "id").kind === "unknown";
    return isNew ? withAttributes(planned, { id: stringValue(randomId()) }) : planned;
  },
};
