import { identical } from "./identical.ts";
import { withMarks } from "./marks.ts";
import { formatNumber } from "./number.ts";
import { quote } from "./quote.ts";
import { isMapping, isSequence, type Path, type PathStep, type Value } from "./value.ts";

export { attributeStep, indexStep } from "./marks.ts";

/** `.a[0]["k"]` */
export function formatPath(path: Path): string {
  return path.map((step) => (step.kind === "attribute" ? `.${step.name}` : `[${formatKey(step.key)}]`)).join("");
}

function formatKey(key: Value): string {
  if (key.marks) return "...";
  if (key.kind === "string") return quote(key.value);
  return key.kind === "number" ? formatNumber(key.value) : "...";
}

export function pathsEqual(a: Path, b: Path): boolean {
  return a.length === b.length && a.every((step, index) => stepsEqual(step, b[index]));
}

function stepsEqual(a: PathStep, b: PathStep | undefined): boolean {
  if (a.kind === "attribute") return b?.kind === "attribute" && a.name === b.name;
  return b?.kind === "index" && identical(a.key, b.key);
}

/** With the marks of what contains it. Inside an unknown it is unknown; inside a null, or absent, undefined. */
export function valueAt(value: Value, path: Path): Value | undefined {
  let current = value;
  for (const step of path) {
    const next = child(current, step);
    if (!next) return undefined;
    current = withMarks(next, current.marks);
  }
  return current;
}

function child(value: Value, step: PathStep): Value | undefined {
  const key = step.kind === "attribute" ? step.name : "value" in step.key && step.key.value;
  if (isMapping(value)) return typeof key === "string" ? value.entries.get(key) : undefined;
  if (value.kind === "set") return value.items.find((item) => step.kind === "index" && identical(item, step.key));
  if (isSequence(value)) return typeof key === "number" ? value.items[key] : undefined;
  if (value.kind !== "unknown") return undefined;
  const { type } = value;
  let inner = type.kind === "dynamic" ? type : "element" in type ? type.element : undefined;
  if (type.kind === "object" && typeof key === "string") inner = type.attributes.get(key);
  if (type.kind === "tuple" && typeof key === "number") inner = type.elements[key];
  return inner && { ...value, type: inner, refinements: undefined };
}
