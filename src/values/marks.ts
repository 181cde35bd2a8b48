import { NUMBER, STRING } from "./type.ts";
import { isMapping, isSequence, type Marks, type Path, type PathMarks, type PathStep, type Value } from "./value.ts";

/** Adds marks to the value itself. */
export function withMarks<V extends Value>(value: V, marks: Marks): V {
  if ((value.marks | marks) === value.marks) return value;
  return { ...value, marks: value.marks | marks, deepMarks: value.deepMarks | marks };
}

const unmarked = new WeakMap<Value, Value>();
const deeplyUnmarked = new WeakMap<Value, Value>();

/** Removes the value's own marks, and leaves those inside it. */
export function unmark<V extends Value>(value: V): V {
  if (value.marks === 0) return value;
  if (!isSequence(value) && !isMapping(value)) return { ...value, marks: 0, deepMarks: 0 };
  return remembered(unmarked, value, () => {
    let deepMarks = 0;
    for (const item of isSequence(value) ? value.items : value.entries.values()) deepMarks |= item.deepMarks;
    return { ...value, marks: 0, deepMarks };
  });
}

export function unmarkDeep<V extends Value>(value: V): V {
  if (value.deepMarks === 0) return value;
  const bare = { ...value, marks: 0, deepMarks: 0 };
  if (isSequence(value))
    return remembered(deeplyUnmarked, value, () => ({ ...bare, items: value.items.map(unmarkDeep) }));
  if (!isMapping(value)) return bare;
  return remembered(deeplyUnmarked, value, () => ({
    ...bare,
    entries: new Map([...value.entries].map(([key, item]) => [key, unmarkDeep(item)])),
  }));
}

/** A large collection that every instance of a block reads is walked once. */
function remembered<V extends Value>(cache: WeakMap<Value, Value>, value: V, compute: () => Value): V {
  const result = cache.get(value) ?? compute();
  cache.set(value, result);
  return result as V;
}

export function marksByPath(value: Value): PathMarks[] {
  const found: PathMarks[] = [];
  const visit = (inner: Value, path: Path): void => {
    if (inner.marks) found.push({ path, marks: inner.marks });
    if (isSequence(inner)) {
      for (const [index, item] of inner.items.entries()) if (item.deepMarks) visit(item, [...path, indexStep(index)]);
    } else if (isMapping(inner)) {
      for (const [name, item] of inner.entries) {
        if (item.deepMarks) visit(item, [...path, inner.kind === "map" ? indexStep(name) : attributeStep(name)]);
      }
    }
  };
  if (value.deepMarks) visit(value, []);
  return found;
}

export function attributeStep(name: string): PathStep {
  return { kind: "attribute", name };
}

export function indexStep(key: string | number): PathStep {
  const facts = { marks: 0, deepMarks: 0, whollyKnown: true };
  return {
    kind: "index",
    key:
      typeof key === "string"
        ? { kind: "string", type: STRING, ...facts, value: key }
        : { kind: "number", type: NUMBER, ...facts, value: key },
  };
}

/** Paths that lead nowhere are passed over. A path into a set marks the whole set. */
export function markPaths(value: Value, paths: readonly PathMarks[]): Value {
  return paths.length === 0 ? value : markFrom(value, paths, 0);
}

function markFrom(value: Value, paths: readonly PathMarks[], depth: number): Value {
  let own = 0;
  const below = new Map<unknown, PathMarks[]>();
  for (const entry of paths) {
    const step = entry.path[depth];
    if (!step || value.kind === "set") {
      if (!step || (isSequence(value) && value.items.length > 0)) own |= entry.marks;
      continue;
    }
    const key = step.kind === "attribute" ? step.name : "value" in step.key && step.key.value;
    const group = below.get(key);
    if (group) group.push(entry);
    else below.set(key, [entry]);
  }
  let deepMarks = value.deepMarks;
  const descend = (item: Value, key: string | number): Value => {
    const group = below.get(key);
    const marked = group ? markFrom(item, group, depth + 1) : item;
    deepMarks |= marked.deepMarks;
    return marked;
  };
  if (below.size > 0 && isSequence(value)) {
    const items = value.items.map(descend);
    return withMarks({ ...value, deepMarks, items }, own);
  }
  if (below.size > 0 && isMapping(value)) {
    const entries = new Map([...value.entries].map(([key, item]) => [key, descend(item, key)]));
    return withMarks({ ...value, deepMarks, entries }, own);
  }
  return withMarks(value, own);
}
