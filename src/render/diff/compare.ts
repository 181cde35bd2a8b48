import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../../schema/schema.ts";
import { NULL, objectValue, UNKNOWN } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { DYNAMIC, type Type } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import type { BlockDiff, Diff, DiffAction } from "./model.ts";
import { child, fingerprint, isSensitive, keysOf, pairItems, present, type Sides } from "./sides.ts";

type Compare = (sides: Sides) => Diff;

function replaces({ replacing }: Sides): boolean {
  return replacing.some((path) => path.length === 0);
}

function actionOf({ before, after }: Sides, changed: boolean): DiffAction {
  if (!before) return after ? "create" : "no-op";
  if (!after) return "delete";
  return changed ? "update" : "no-op";
}

function containerAction(sides: Sides, children: Iterable<Diff>): DiffAction {
  for (const { action } of children) if (action !== "no-op") return actionOf(sides, true);
  return actionOf(sides, false);
}

/** Sensitive and unknown values look the same whatever their type. */
function concealed(sides: Sides, compare: Compare, block = false): Diff | undefined {
  const { before, after } = sides;
  const [was, is] = [isSensitive(before), isSensitive(after)];
  if (was || is) {
    const same = !!before && !!after && after.whollyKnown && fingerprint(before) === fingerprint(after);
    const action = actionOf(sides, !same || was !== is);
    return { kind: "sensitive", action, replaces: sides.replacing.length > 0, block, was, is, same };
  }
  if (after?.kind !== "unknown") return undefined;
  const old = present(before) && compare({ before, after: undefined, replacing: [] });
  return { kind: "unknown", action: old ? "update" : "create", replaces: sides.replacing.length > 0, before: old };
}

function shapeOf(value: Value): string {
  if (isSequence(value)) return "sequence";
  return isMapping(value) ? "mapping" : "primitive";
}

function withoutNulls(sides: Sides): Sides {
  return { before: present(sides.before), after: present(sides.after), replacing: sides.replacing };
}

function elementType(type: Type, key: string | number): Type {
  if (type.kind === "object") return type.attributes.get(String(key)) ?? DYNAMIC;
  if (type.kind === "tuple") return type.elements[Number(key)] ?? DYNAMIC;
  return "element" in type ? type.element : DYNAMIC;
}

/** Under a dynamic type, values are shown as their JSON would be: every sequence a list, every mapping an object. */
export function compareValues(sides: Sides, type: Type): Diff {
  const again: Compare = (other) => compareValues(other, type);
  const hidden = concealed(sides, again);
  if (hidden) return hidden;
  const { before, after } = sides;
  const sample = present(after) ?? present(before);
  if (before && after && shapeOf(before) !== shapeOf(after)) {
    const from = again({ before, after: undefined, replacing: [] });
    const to = again({ before: undefined, after, replacing: [] });
    return { kind: "retyped", action: "update", replaces: sides.replacing.length > 0, before: from, after: to };
  }
  if (sample && isSequence(sample)) {
    const sameLength = before && after && isSequence(before) && before.items.length === sample.items.length;
    const how =
      type.kind === "set"
        ? "set"
        : type.kind === "tuple" || (sameLength && type.kind === "list")
          ? "position"
          : "order";
    const items = pairItems(sides, how).map((item, index) => compareValues(item, elementType(type, index)));
    return sequenceDiff(sides, type.kind === "set" ? "set" : "list", false, items);
  }
  if (sample && isMapping(sample)) {
    const entries = new Map<string, Diff>();
    for (const key of keysOf(sides)) {
      const entry = type.kind === "object" ? withoutNulls(child(sides, key)) : child(sides, key);
      if (entry.before || entry.after) entries.set(key, compareValues(entry, elementType(type, key)));
    }
    return mappingDiff(sides, type.kind === "map" ? "map" : "object", false, entries);
  }
  const changed = !!before && !!after && before !== after && fingerprint(before) !== fingerprint(after);
  return { kind: "primitive", action: actionOf(sides, changed), replaces: replaces(sides), before, after };
}

function sequenceDiff(sides: Sides, kind: "list" | "set", nested: boolean, items: readonly Diff[]): Diff {
  const forced = kind === "set" ? sides.replacing.length > 0 : replaces(sides);
  return { kind, action: containerAction(sides, items), replaces: forced, nested, items };
}

function mappingDiff(sides: Sides, kind: "map" | "object", nested: boolean, entries: ReadonlyMap<string, Diff>): Diff {
  return { kind, action: containerAction(sides, entries.values()), replaces: replaces(sides), nested, entries };
}

/** When a whole object becomes unknown, each of its attributes does too. They are not removed. */
function unknownAttributes(schemas: ReadonlyMap<string, AttributeSchema>): Value {
  return objectValue([...schemas].map(([name, { writeOnly }]) => [name, writeOnly ? NULL : UNKNOWN]));
}

function compareAttribute(sides: Sides, schema: AttributeSchema): Diff {
  const { nested } = schema;
  if (!nested) return compareValues(sides, schema.type);
  const known: Compare = (item) => mappingDiff(item, "object", true, compareAttributes(item, nested.attributes, false));
  const one: Compare = (item) =>
    concealed(item, (old) => known({ ...old, after: unknownAttributes(nested.attributes) })) ?? known(item);
  if (nested.nesting === "single" || nested.nesting === "group") return one(sides);
  const hidden = concealed(sides, (other) => compareAttribute(other, schema));
  if (hidden) return hidden;
  if (nested.nesting === "map") {
    return mappingDiff(sides, "map", true, new Map(keysOf(sides).map((key) => [key, one(child(sides, key))])));
  }
  const items = pairItems(sides, nested.nesting === "set" ? "set" : "position").map(one);
  return sequenceDiff(sides, nested.nesting, true, items);
}

/** The older plugin SDK does not tell an empty string from null, so in a block neither do we. */
function unlessEmpty(value: Value | undefined): Value | undefined {
  return value?.kind === "string" && value.value === "" && !isSensitive(value) ? undefined : value;
}

function compareAttributes(
  sides: Sides,
  schemas: ReadonlyMap<string, AttributeSchema>,
  inBlock: boolean,
): Map<string, Diff> {
  const attributes = new Map<string, Diff>();
  for (const name of keysOf(sides)) {
    const schema = schemas.get(name);
    if (!schema) continue;
    let entry = withoutNulls(child(sides, name));
    if (inBlock) entry = { ...entry, before: unlessEmpty(entry.before), after: unlessEmpty(entry.after) };
    if (entry.before || entry.after) attributes.set(name, compareAttribute(entry, schema));
    else if (schema.writeOnly) {
      attributes.set(name, { kind: "write-only", action: actionOf(sides, false), replaces: replaces(entry) });
    }
  }
  return attributes;
}

export function compareBlock(sides: Sides, schema: BlockSchema): Diff {
  const hidden = concealed(sides, (other) => compareBlock(other, schema), true);
  if (hidden) return hidden;
  const attributes = compareAttributes(sides, schema.attributes, true);
  const blocks = [...schema.blocks.keys()].sort().flatMap((name) => {
    const nested = schema.blocks.get(name);
    return nested ? compareNestedBlocks(name, withoutNulls(child(sides, name)), nested) : [];
  });
  const action = containerAction(sides, [...attributes.values(), ...blocks.map(({ diff }) => diff)]);
  return { kind: "block", action, replaces: replaces(sides), attributes, blocks };
}

function compareNestedBlocks(name: string, sides: Sides, { nesting, block }: NestedBlockSchema): BlockDiff[] {
  if (!sides.before && !sides.after) return [];
  if (nesting === "single" || nesting === "group")
    return [{ name, label: undefined, diff: compareBlock(sides, block) }];
  const forced = nesting === "set" ? sides.replacing.length > 0 : replaces(sides);
  const inherit = (item: Value | undefined, whole: Value | undefined): Value | undefined =>
    item && whole?.marks ? withMarks(item, whole.marks) : item;
  const one = (item: Sides, label?: string): BlockDiff => {
    const marked = { ...item, before: inherit(item.before, sides.before), after: inherit(item.after, sides.after) };
    const diff = compareBlock(marked, block);
    return { name, label, diff: forced && diff.action !== "no-op" ? { ...diff, replaces: true } : diff };
  };
  const known =
    nesting === "map"
      ? keysOf(sides).map((key) => one(child(sides, key), key))
      : pairItems(sides, nesting === "set" ? "set" : "position").map((item) => one(item));
  if (sides.after?.kind !== "unknown") return known;
  const unknown: Diff = {
    kind: "unknown",
    action: known.length > 0 ? "update" : "create",
    replaces: forced,
    before: undefined,
  };
  return [{ name, label: undefined, diff: unknown }, ...known];
}
