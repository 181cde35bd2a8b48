import { unknownValue } from "../values/construct.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import { elementOf, elementsOf, entryOf, isSingle, mapElements } from "./containers.ts";
import { impliedType } from "./implied-type.ts";
import { hasFlag, nestedUnder } from "./members.ts";
import type { BlockSchema, NestedBlockSchema } from "./schema.ts";

/** The configuration, with each computed attribute that it leaves null taken from the prior object. All unmarked. */
export function proposedObject(block: BlockSchema, prior: Value | undefined, config: Value): Value {
  if (!prior || prior.kind === "null" || !hasFlag(block, "computed")) return config;
  return mapElements(config, (configured, key) => {
    const name = String(key);
    const before =
      prior.kind === "unknown"
        ? unknownValue(impliedType(block).attributes.get(name) ?? configured.type)
        : entryOf(prior, name);
    if (!before) return configured;
    const attribute = block.attributes.get(name);
    const nested = nestedUnder(block, name);
    if (attribute?.computed && configured.kind === "null") {
      return attribute.optional && nested && wasConfigured(before, nested) ? configured : before;
    }
    return nested ? proposedNested(nested, before, configured) : configured;
  });
}

/** What is known of an object that is only read or opened later: its computed attributes are unknown. */
export function pendingObject(block: BlockSchema, config: Value): Value {
  return proposedObject(block, unknownValue(impliedType(block)), config);
}

function proposedNested(nested: NestedBlockSchema, prior: Value, config: Value): Value {
  const { nesting, block } = nested;
  if (isSingle(nesting)) return proposedObject(block, prior, config);
  if (!hasFlag(block, "computed")) return config;
  if (nesting === "set") {
    const unmatched = prior.kind === "set" ? [...prior.items] : [];
    return mapElements(config, (element) => {
      const at = unmatched.findIndex((candidate) => couldComeFrom(block, candidate, element));
      return at < 0 ? element : proposedObject(block, unmatched.splice(at, 1)[0], element);
    });
  }
  const pending = prior.kind === "unknown" && nesting === "list" ? prior : undefined;
  return mapElements(config, (element, key) => proposedObject(block, pending ?? elementOf(prior, key), element));
}

/** A value in an attribute that is not computed can only have come from a configuration that has since gone. */
function wasConfigured(value: Value, { nesting, block }: NestedBlockSchema): boolean {
  const objects = isSingle(nesting) ? [value] : [...elementsOf(value)].map(([, object]) => object);
  return objects.some((object) =>
    [...block.attributes].some(([name, attribute]) => {
      const inner = entryOf(object, name);
      if (!inner || inner.kind === "null") return false;
      const nested = nestedUnder(block, name);
      return !attribute.computed || (nested !== undefined && wasConfigured(inner, nested));
    }),
  );
}

/** Whether a prior set element is the configured one plus computed values. Sets within it must match exactly. */
function couldComeFrom(block: BlockSchema, prior: Value, config: Value): boolean {
  for (const [key, before] of elementsOf(prior)) {
    const name = String(key);
    const configured = entryOf(config, name);
    if (!configured) {
      if (config.kind === "unknown") continue;
      return false;
    }
    if (identical(before, configured)) continue;
    if (configured.type.kind === "set") return false;
    const nested = nestedUnder(block, name);
    const matches = nested
      ? nestedCouldComeFrom(nested, before, configured)
      : block.attributes.get(name)?.computed && configured.kind === "null";
    if (!matches) return false;
  }
  return true;
}

function nestedCouldComeFrom({ nesting, block }: NestedBlockSchema, prior: Value, config: Value): boolean {
  if (isSingle(nesting)) return couldComeFrom(block, prior, config);
  return [...elementsOf(prior)].every(([key, before]) => {
    const configured = elementOf(config, key);
    return configured !== undefined && couldComeFrom(block, before, configured);
  });
}
