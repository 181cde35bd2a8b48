import { markPaths, marksByPath, withMarks } from "../values/marks.ts";
import { pathsEqual } from "../values/path.ts";
import { type Path, SENSITIVE, type Value } from "../values/value.ts";
import { mapFlagged } from "./members.ts";
import type { BlockSchema } from "./schema.ts";

/** Marks the attributes that the provider calls sensitive, null ones too. */
export function markSensitive(value: Value, block: BlockSchema): Value {
  return mapFlagged(value, block, "sensitive", (inner) => withMarks(inner, SENSITIVE));
}

export function sensitivePaths(value: Value): Path[] {
  if (!(value.deepMarks & SENSITIVE)) return [];
  return marksByPath(value).flatMap(({ path, marks }) => (marks & SENSITIVE ? [path] : []));
}

export function markSensitivePaths(value: Value, paths: readonly Path[]): Value {
  if (paths.length === 0) return value;
  return markPaths(
    value,
    paths.map((path) => ({ path, marks: SENSITIVE })),
  );
}

/** Both values must have the same shape, so that their paths come in the same order. */
export function sameSensitivity(left: Value, right: Value): boolean {
  const ours = sensitivePaths(left);
  const theirs = sensitivePaths(right);
  return ours.length === theirs.length && ours.every((path, index) => pathsEqual(path, theirs[index] ?? []));
}
