import type { InstanceAddress } from "../addresses/address.ts";
import type { ProviderSource } from "../addresses/provider.ts";
import type { ProviderSchema } from "../engine/ports/provider.ts";
import { schemaForValues } from "../schema/later-block.ts";
import type { ResourceSchema } from "../schema/schema.ts";
import { unmarkDeep } from "../values/marks.ts";
import { DYNAMIC } from "../values/type.ts";
import type { Path, Value } from "../values/value.ts";
import { compareBlock, compareValues } from "./diff/compare.ts";
import type { Diff } from "./diff/model.ts";
import { present } from "./diff/sides.ts";

export type SchemaLookup = (source: ProviderSource) => ProviderSchema | undefined;

export function schemaFor(
  schemas: SchemaLookup,
  source: ProviderSource,
  { mode, type }: InstanceAddress,
): ResourceSchema | undefined {
  return mode === "managed" || mode === "data" ? schemas(source)?.resource(mode, type) : undefined;
}

/** Compares two objects, or two outputs, by their schema if there is one. */
export function diffObject(
  change: { readonly before: Value; readonly after: Value; readonly replacePaths?: readonly Path[] },
  given: ResourceSchema | undefined,
  showSensitive: boolean,
): Diff {
  const schema = schemaForValues(given, change.before, change.after);
  const side = (value: Value): Value | undefined => present(showSensitive ? unmarkDeep(value) : value);
  const sides = { before: side(change.before), after: side(change.after), replacing: change.replacePaths ?? [] };
  return schema ? compareBlock(sides, schema.block) : compareValues(sides, DYNAMIC);
}

/** `resource "aws_instance" "web"` */
export function blockHeader({ mode, type, name }: InstanceAddress): string {
  return `${mode === "data" ? "data" : "resource"} "${type}" "${name}"`;
}
