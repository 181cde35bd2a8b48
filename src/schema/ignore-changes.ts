import { mapValue, nullValue } from "../values/construct.ts";
import { withMarks } from "../values/marks.ts";
import { toSafeInteger } from "../values/number.ts";
import { isMapping, type Path, type PathStep, type Value } from "../values/value.ts";
import { elementOf, entryOf, mapElements, withEntries } from "./containers.ts";
import { mapFlagged } from "./members.ts";
import type { BlockSchema } from "./schema.ts";

export type IgnoreChanges = "all" | readonly Path[];

/** The configuration that the provider gets to see: prior values, with their marks, stand in the ignored places. */
export function ignoringChanges(block: BlockSchema, prior: Value, config: Value, ignored: IgnoreChanges): Value {
  if (prior.kind === "null") return config;
  if (ignored !== "all") return keepPaths(prior, config, ignored);
  return mapFlagged(prior, block, "computed", (value, { optional }) => (optional ? value : nullValue(value.type)));
}

export function keepPaths(prior: Value, config: Value, paths: readonly Path[]): Value {
  return paths.reduce((result, path) => keepPath(prior, result, path), config);
}

function keepPath(prior: Value, config: Value, [step, ...rest]: Path): Value {
  if (!step) return config.kind === "unknown" && config.type.kind === "map" ? config : prior;
  if (rest.length === 0 && step.kind === "index" && step.key.kind === "string") {
    // Terraform ignores all of anything but a map, even when one key of it is named.
    return config.type.kind === "map" ? keepKey(prior, config, step.key.value) : prior;
  }
  const key = keyIn(prior, step);
  const before = key === undefined ? undefined : elementOf(prior, key);
  if (!before || keyIn(config, step) === undefined) return config;
  return mapElements(config, (element, at) => (at === key ? keepPath(before, element, rest) : element));
}

/** Unlike an expression, an ignored path takes `.name` only on an object and `["name"]` only on a map. */
function keyIn(value: Value, step: PathStep): string | number | undefined {
  if (step.kind === "attribute") return value.kind === "object" ? step.name : undefined;
  if (step.key.kind === "string") return value.kind === "map" ? step.key.value : undefined;
  const ordered = value.kind === "list" || value.kind === "tuple";
  return ordered && step.key.kind === "number" ? toSafeInteger(step.key.value) : undefined;
}

/** A key may be ignored into or out of existence. */
function keepKey(prior: Value, config: Value, key: string): Value {
  const before = entryOf(prior, key);
  if (!isMapping(config)) {
    return before && config.kind === "null" ? withMarks(mapValue(before.type, [[key, before]]), config.marks) : config;
  }
  const entries = new Map(config.entries);
  if (before) entries.set(key, before);
  else entries.delete(key);
  return withEntries(config, entries);
}
