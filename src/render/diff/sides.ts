import { compareText } from "../../addresses/text-order.ts";
import { formatNumber } from "../../values/number.ts";
import { isMapping, isSequence, type Path, type PathStep, SENSITIVE, type Value } from "../../values/value.ts";
import { align, alignUnordered, type Pair } from "./align.ts";

/** One position in an object, before and after. Undefined is absent, which differs from a null in a list or map. */
export interface Sides {
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  /** The paths, from here, of the changes that force replacement. */
  readonly replacing: readonly Path[];
}

export function present(value: Value | undefined): Value | undefined {
  return value?.kind === "null" ? undefined : value;
}

export function isSensitive(value: Value | undefined): boolean {
  return value !== undefined && (value.marks & SENSITIVE) !== 0;
}

/** Equal for values that look alike. */
export function fingerprint(value: Value): string {
  if (isSequence(value)) return `[${value.items.map(fingerprint).join()}]`;
  if (isMapping(value)) {
    return `{${[...value.entries].map(([key, item]) => JSON.stringify(key) + fingerprint(item)).join()}}`;
  }
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "string" || value.kind === "bool" ? JSON.stringify(value.value) : value.kind;
}

function stepName(step: PathStep | undefined): string | undefined {
  if (step?.kind !== "index") return step?.name;
  return step.key.kind === "string" ? step.key.value : fingerprint(step.key);
}

function below(paths: readonly Path[], name: string): readonly Path[] {
  return paths.length === 0 ? paths : paths.filter((path) => stepName(path[0]) === name).map((path) => path.slice(1));
}

function entriesOf(value: Value | undefined): ReadonlyMap<string, Value> | undefined {
  return value && isMapping(value) ? value.entries : undefined;
}

function itemsOf(value: Value | undefined): readonly Value[] {
  return value && isSequence(value) ? value.items : [];
}

export function child({ before, after, replacing }: Sides, name: string): Sides {
  return {
    before: entriesOf(before)?.get(name),
    after: entriesOf(after)?.get(name),
    replacing: below(replacing, name),
  };
}

export function keysOf({ before, after }: Sides): string[] {
  const [left, right] = [entriesOf(before), entriesOf(after)];
  if (!left || !right) return [...((left ?? right)?.keys() ?? [])];
  return [...new Set([...left.keys(), ...right.keys()])].sort(compareText);
}

export function pairItems(sides: Sides, how: "position" | "order" | "set"): Sides[] {
  const [before, after] = [itemsOf(sides.before), itemsOf(sides.after)];
  let pairs: readonly Pair[];
  if (how === "position" || before.length === 0 || after.length === 0) {
    pairs = (before.length > after.length ? before : after).map((_, index) => [index, index]);
  } else if (how === "set") {
    pairs = alignUnordered(before.map(fingerprint), after.map(fingerprint));
  } else {
    pairs = joinEditedObjects(align(before.map(fingerprint), after.map(fingerprint)), before, after);
  }
  return pairs.map(([from, to]) => ({
    before: before[from ?? -1],
    after: after[to ?? -1],
    replacing: how === "set" ? [] : below(sides.replacing, String(from ?? to)),
  }));
}

/** An object removed where another is added reads better as one edited object. */
function joinEditedObjects(pairs: readonly Pair[], before: readonly Value[], after: readonly Value[]): Pair[] {
  const joined: Pair[] = [];
  let candidate = 0;
  for (const pair of pairs) {
    const [from, to] = pair;
    const removed = from === undefined && joined[candidate]?.[1] === undefined ? joined[candidate]?.[0] : undefined;
    if (entriesOf(before[removed ?? -1]) && entriesOf(after[to ?? -1])) {
      joined[candidate++] = [removed, to];
      continue;
    }
    joined.push(pair);
    if (to !== undefined) candidate = joined.length;
  }
  return joined;
}
