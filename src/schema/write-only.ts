import { nullValue } from "../values/construct.ts";
import { marksByPath, withMarks } from "../values/marks.ts";
import { EPHEMERAL, type Path, SENSITIVE, type Value } from "../values/value.ts";
import { attributesAlong, mapFlagged } from "./members.ts";
import type { BlockSchema } from "./schema.ts";

/** Providers should do this themselves; doing it here keeps a careless one from putting a secret in state. */
export function withoutWriteOnly(value: Value, block: BlockSchema): Value {
  return mapFlagged(value, block, "writeOnly", (inner, attribute) => {
    if (inner.kind === "null" && !(inner.marks & EPHEMERAL)) return inner;
    const type = attribute.type.kind === "dynamic" ? attribute.type : inner.type;
    return withMarks(nullValue(type), inner.marks & SENSITIVE);
  });
}

export function isWriteOnly(block: BlockSchema, path: Path): boolean {
  return attributesAlong(block, path).some((attribute) => attribute.writeOnly);
}

/** Where ephemeral values stand in attributes that would be stored. */
export function storedEphemeralPaths(config: Value, block: BlockSchema): Path[] {
  if (!(config.deepMarks & EPHEMERAL)) return [];
  return marksByPath(config).flatMap(({ path, marks }) =>
    marks & EPHEMERAL && !isWriteOnly(block, path) ? [path] : [],
  );
}
