import { nullValue } from "../values/construct.ts";
import { marksByPath, withMarks } from "../values/marks.ts";
import { pathsEqual } from "../values/path.ts";
import { EPHEMERAL, type Path, SENSITIVE, type Value } from "../values/value.ts";
import { attributesAlong, mapFlagged } from "./members.ts";
import type { BlockSchema } from "./schema.ts";
import { sensitivePaths } from "./sensitivity.ts";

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

/**
 * The sensitive paths to store for an object that stays. Where a write-only argument is given an ephemeral value, as in
 * `password_wo = ephemeral.random_password.x.result`, OpenTofu stores the provider's sensitive mark and Terraform does
 * not. The stored value is null either way, so the state's choice is kept, and neither tool's state needs an update.
 */
export function sensitivePathsKeeping(prior: Value, config: Value): Path[] {
  if (!(config.deepMarks & EPHEMERAL)) return sensitivePaths(config);
  const ephemeral = marksByPath(config).filter(({ marks }) => marks & EPHEMERAL);
  const isEphemeral = (path: Path): boolean => ephemeral.some((each) => pathsEqual(each.path, path));
  return [...sensitivePaths(config).filter((path) => !isEphemeral(path)), ...sensitivePaths(prior).filter(isEphemeral)];
}
