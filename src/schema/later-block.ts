// `terraform_data` gained its `store` block after a release. If every object had that attribute, an upgrade would
// change `triggers_replace = terraform_data.other`, and so replace things. So only an object that uses it has it.
import type { Body } from "../syntax/tree.ts";
import { parseJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { entryOf } from "./containers.ts";
import { layoutOf } from "./layout.ts";
import type { ResourceSchema } from "./schema.ts";

type Found = ResourceSchema | undefined;

export function schemaForBody(schema: Found, body: Body | undefined): Found {
  const later = schema?.laterBlock;
  return later && body && layoutOf(body, later.schema.block).members.get(later.name)?.kind === "blocks"
    ? later.schema
    : schema;
}

export function schemaForValues(schema: Found, ...values: readonly Value[]): Found {
  const later = schema?.laterBlock;
  return later && values.some((value) => entryOf(value, later.name)) ? later.schema : schema;
}

/** `json` is a stored object's attributes. */
export function schemaForStored(schema: Found, json: string): Found {
  const later = schema?.laterBlock;
  const attributes = later && json.includes(`"${later.name}"`) ? parseJson(json) : undefined;
  return later && attributes instanceof Map && attributes.get(later.name) ? later.schema : schema;
}
