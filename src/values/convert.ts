import {
  boolValue,
  haveOneType,
  listValue,
  mapValue,
  nullValue,
  numberValue,
  objectOfType,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
} from "./construct.ts";
import { describeType } from "./describe.ts";
import { attributeStep, indexStep, unmark, withMarks } from "./marks.ts";
import { formatNumber, parseNumber } from "./number.ts";
import { formatPath } from "./path.ts";
import { quote } from "./quote.ts";
import { isNeverNull, lengthBounds, lengthRefinements } from "./refinements.ts";
import { type CollectionType, DYNAMIC, type ObjectType, objectType, type Type, tupleType } from "./type.ts";
import {
  conforms,
  hasDynamicTypes,
  isMappingType,
  memberTypes,
  typesEqual,
  withoutOptional,
} from "./type-relations.ts";
import { canConvert, elementTypeFor, type Mismatch, mismatch, unify } from "./unify.ts";
import {
  isMapping,
  isSequence,
  type MappingValue,
  type Path,
  type PathStep,
  type SequenceValue,
  type Value,
} from "./value.ts";

/** `error` never quotes the value, and `path` never leads into a marked one. */
export interface ConversionFailure {
  readonly error: string;
  readonly path: Path;
}

export type Conversion = { readonly value: Value } | ConversionFailure;

/** A large collection is often converted again for each instance of a block. */
const lastConversion = new WeakMap<Value, { readonly type: Type; readonly result: Conversion }>();
const WORTH_REMEMBERING = 16;

export function convert(value: Value, type: Type): Conversion {
  if (value.type === type || type.kind === "dynamic") return { value };
  if (lengthBounds(value)[0] < WORTH_REMEMBERING && value.kind !== "set") return checkAndConvert(value, type);
  const last = lastConversion.get(value);
  if (last && typesEqual(last.type, type)) return last.result;
  const result = checkAndConvert(value, type);
  lastConversion.set(value, { type, result });
  return result;
}

/** "a number is required (at .ports[1])" */
export function describeFailure({ error, path }: ConversionFailure): string {
  return path.length === 0 ? error : `${error} (at ${formatPath(path)})`;
}

/** Not an Error: failed conversions are routine under `try`, and a stack trace is costly. */
class Refusal {
  readonly error: string;
  path: PathStep[] = [];

  constructor(error: string) {
    this.error = error;
  }
}

function checkAndConvert(value: Value, type: Type): Conversion {
  if (conforms(value.type, type)) return { value };
  const found = mismatch(value.type, type);
  if (found) return { error: explain(found), path: visiblePath(value, found) };
  try {
    return { value: converted(value, type) };
  } catch (cause) {
    if (cause instanceof Refusal) return { error: cause.error, path: cause.path };
    throw cause;
  }
}

function explain({ from, to, missing, mixed }: Mismatch): string {
  if (mixed) return `all ${to.kind} elements must have the same type`;
  if (missing) {
    const names = missing.map(quote).join(", ");
    return missing.length === 1 ? `attribute ${names} is required` : `attributes ${names} are required`;
  }
  if (from.kind === "tuple" && to.kind === "tuple") {
    return `a tuple of length ${to.elements.length} is required, but this one has length ${from.elements.length}`;
  }
  if ("element" in from && "element" in to && describeType(from) === describeType(to)) {
    const inner = mismatch(from.element, to.element);
    if (inner) return `the elements do not fit: ${describeFailure({ error: explain(inner), path: pathOf(inner.at) })}`;
  }
  return `${describeType(to)} required, but have ${describeType(from)}`;
}

function pathOf(at: Mismatch["at"]): Path {
  return at.map(({ key, attribute }) => (attribute ? attributeStep(String(key)) : indexStep(key)));
}

function visiblePath(value: Value, { at }: Mismatch): Path {
  let current: Value | undefined = value;
  for (const [depth, { key }] of at.entries()) {
    if (!current) break;
    if (current.marks) return pathOf(at.slice(0, depth));
    current = isMapping(current)
      ? current.entries.get(String(key))
      : isSequence(current)
        ? current.items[Number(key)]
        : undefined;
  }
  return pathOf(at);
}

function converted(value: Value, type: Type): Value {
  if (conforms(value.type, type)) return value;
  if (value.marks) {
    try {
      return withMarks(converted(unmark(value), type), value.marks);
    } catch (cause) {
      if (cause instanceof Refusal) cause.path = [];
      throw cause;
    }
  }
  if (value.kind === "null") return nullValue(filledIn(withoutOptional(type), value.type));
  if (value.kind === "unknown") return convertUnknown(value, filledIn(withoutOptional(type), value.type));
  if (isSequence(value) && type.kind === "tuple") {
    return tupleValue(value.items.map((item, index) => member(item, type.elements[index] ?? DYNAMIC, index)));
  }
  if (isSequence(value) && "element" in type) return toSequence(value, type);
  if (isMapping(value) && type.kind === "object") return toObject(value, type);
  if (isMapping(value) && type.kind === "map") return toMap(value, type);
  return toPrimitive(value, type);
}

function member(item: Value, type: Type, key: string | number, attribute = false): Value {
  try {
    return converted(item, type);
  } catch (cause) {
    if (cause instanceof Refusal) cause.path.unshift(attribute ? attributeStep(String(key)) : indexStep(key));
    throw cause;
  }
}

function toPrimitive(value: Value, type: Type): Value {
  if (type.kind === "string" && value.kind === "number") return stringValue(formatNumber(value.value));
  if (type.kind === "string" && value.kind === "bool") return stringValue(String(value.value));
  if (type.kind === "number" && value.kind === "string") {
    const number = parseNumber(value.value);
    if (number !== undefined) return numberValue(number);
  }
  if (type.kind === "bool" && value.kind === "string") {
    if (/^(?:true|1|false|0)$/.test(value.value)) return boolValue(value.value === "true" || value.value === "1");
    if (/^(?:true|false)$/i.test(value.value)) throw new Refusal("a bool is required, written in lower case");
  }
  throw new Refusal(`a ${describeType(type)} is required`);
}

function toSequence(value: SequenceValue, type: CollectionType): Value {
  const [min, max] = lengthBounds(value);
  if (type.kind === "list" && min !== max) return unknownValue(filledIn(withoutOptional(type), value.type));
  const element = elementFor(value, type);
  let items = value.items.map((item, index) => member(item, element, index));
  if (type.kind === "set" || value.kind !== "tuple") items = items.map(plainNull);
  if (hasDynamicTypes(element)) items = ofOneType(items, type, type.kind === "list" && value.kind === "tuple");
  return (type.kind === "set" ? setValue : listValue)(withoutOptional(element), items);
}

function toMap(value: MappingValue, type: CollectionType): Value {
  const element = elementFor(value, type);
  const mayUnify = value.kind === "object" && ("element" in element || element.kind === "object");
  let items = [...value.entries].map(([key, item]) => member(item, element, key));
  if (hasDynamicTypes(element)) items = ofOneType(items, type, mayUnify);
  const keys = [...value.entries.keys()];
  return mapValue(
    withoutOptional(element),
    items.map((item, index) => [keys[index] ?? "", item]),
  );
}

function elementFor(value: Value, { element }: CollectionType): Type {
  if ("element" in value.type) return element.kind === "dynamic" ? value.type.element : element;
  return elementTypeFor(value.type, element) ?? element;
}

/** Where the element type holds `any`, converted elements can still differ from each other. */
function ofOneType(items: Value[], collection: Type, mayUnify: boolean): Value[] {
  const refusal = new Refusal(`all ${collection.kind} elements must have the same type`);
  let result = items;
  if (mayUnify && items.length > 0) {
    const common = unify(items.map((item) => item.type));
    if (!common) throw refusal;
    result = items.map((item) => converted(item, common));
  }
  if (!haveOneType(result)) throw refusal;
  return result;
}

function toObject(value: MappingValue, type: ObjectType): Value {
  return objectOfType(withoutOptional(type) as ObjectType, (name, plain) => {
    const item = value.entries.get(name);
    const wanted = type.attributes.get(name) ?? plain;
    if (!item) {
      if (type.optional?.has(name)) return nullValue(plain);
      throw new Refusal(`attribute ${quote(name)} is required`);
    }
    if (value.kind === "map" && !canConvert(item.type, wanted)) {
      throw new Refusal(`attribute ${quote(name)} must be ${describeType(wanted)}, not ${describeType(item.type)}`);
    }
    return plainNull(member(item, wanted, name, true));
  });
}

/** Terraform drops the marks of a null here, and an output that it accepts must be accepted. */
function plainNull(value: Value): Value {
  return value.kind === "null" ? unmark(value) : value;
}

function convertUnknown(value: Value, type: Type): Value {
  const notNull = isNeverNull(value);
  if (!("element" in type) || value.type.kind === "dynamic")
    return unknownValue(type, notNull ? { notNull } : undefined);
  const size = memberTypes(value.type).length;
  const [min, max] = "element" in value.type ? lengthBounds(value) : [size, size];
  return unknownValue(type, { notNull, ...lengthRefinements(type.kind === "set" ? Math.min(min, 1) : min, max) });
}

/** `wanted`, with each `any` replaced by what `given` has in its place. */
function filledIn(wanted: Type, given: Type | undefined): Type {
  if (!given || given.kind === "dynamic" || !hasDynamicTypes(wanted)) return wanted;
  // A map's elements need not fit an optional attribute, and then say nothing of its type.
  if (wanted.kind !== "dynamic" && isMappingType(wanted) !== isMappingType(given)) return wanted;
  if ("element" in wanted) return { kind: wanted.kind, element: filledIn(wanted.element, unify(memberTypes(given))) };
  if (wanted.kind === "tuple") {
    return tupleType(wanted.elements.map((element, index) => filledIn(element, memberTypes(given)[index])));
  }
  if (wanted.kind !== "object") return given;
  const inside = (name: string): Type | undefined =>
    given.kind === "object" ? given.attributes.get(name) : memberTypes(given)[0];
  return objectType([...wanted.attributes].map(([name, type]) => [name, filledIn(type, inside(name))]));
}
