import { callFunction } from "../../../language/call.ts";
import { FunctionError } from "../../../language/function.ts";
import { ASSUMPTION_FUNCTIONS } from "../../../language/functions/assumptions.ts";
import type { Scope } from "../../../language/scope.ts";
import { objectValue, stringValue, tupleValue } from "../../../values/construct.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { isSequenceType } from "../../../values/type-relations.ts";
import { isMapping, isSequence, type Value } from "../../../values/value.ts";
import { memo } from "../../model/maps.ts";
import { NO_ORIGINS } from "./origins.ts";
import { collection, constant, converted, pickedByValue, type Step, type Trace, valueAt } from "./trace.ts";

/** What a function passes along of an argument. It only looks at a "key", which must be known. */
type Passed = "itself" | "elements" | "nested elements" | "key";

/** The functions that move elements without looking at them. The last entry stands for any further arguments. */
const REARRANGING = new Map<string, readonly Passed[]>([
  ["chunklist", ["elements", "key"]],
  ["coalescelist", ["elements"]],
  ["concat", ["elements"]],
  ["element", ["elements", "key"]],
  ["flatten", ["nested elements"]],
  ["lookup", ["elements", "key", "itself"]],
  ["matchkeys", ["elements", "key"]],
  ["merge", ["elements"]],
  ["one", ["elements"]],
  ["reverse", ["elements"]],
  ["setproduct", ["elements"]],
  ["slice", ["elements", "key"]],
  ["values", ["elements"]],
  ["zipmap", ["key", "elements"]],
]);
/** Their result is one element, so an unknown result does not mean that they gave up on the whole. */
const PICKING = new Set(["element", "lookup", "one"]);
const BY_VALUE = new Set(["compact", "distinct", "setintersection", "setsubtract", "setunion", "sort"]);
const CONVERTING = new Set([
  ...Object.keys(ASSUMPTION_FUNCTIONS).filter((name) => name !== "assumeequal"),
  ...["convert", "ephemeralasnull", "nonsensitive", "sensitive"],
  ...["tobool", "tolist", "tomap", "tonumber", "toset", "tostring"],
]);
/** These tell which elements there are, and nothing of any one. */
const COUNTING = new Set(["keys", "length"]);

/** Follows elements through the functions that pass them along. */
export class FunctionTracer {
  private readonly tagged: Trace[] = [];
  private readonly taggedElements = new WeakMap<Trace, { readonly value: Value | undefined }>();

  /** Undefined means that the result comes from all of the arguments. */
  result(name: string, args: readonly Trace[], scope: Scope, value: () => Value): Trace | undefined {
    const [first] = args;
    if (!first) return undefined;
    if (CONVERTING.has(name)) return converted(first, value);
    if (BY_VALUE.has(name)) return pickedByValue(args, value());
    if (COUNTING.has(name)) return value().whollyKnown ? constant(value) : undefined;
    if (name === "coalesce") return firstPresent(args, value);
    const passed = REARRANGING.get(name);
    const moved = passed && this.rearranged(name, passed, args, scope);
    return moved && (PICKING.has(name) ? moved : converted(moved, value));
  }

  /** Calls the real function on tags that stand for the elements, and reads from its result where each one went. */
  private rearranged(name: string, passed: readonly Passed[], args: readonly Trace[], scope: Scope): Trace | undefined {
    const definition = scope.function(name);
    const tags = args.map((argument, index) => this.tagsFor(argument, passed[index] ?? passed.at(-1)));
    if (!definition || !tags.every((each) => each !== undefined)) return undefined;
    try {
      return this.untagged(callFunction(definition, tags, scope.context));
    } catch (cause) {
      if (cause instanceof FunctionError) return undefined;
      throw cause;
    }
  }

  private tagsFor(argument: Trace, passed: Passed | undefined): Value | undefined {
    if (passed === "itself") return this.tag(argument);
    if (passed === "key") return argument.value().whollyKnown ? unmarkDeep(argument.value()) : undefined;
    if (passed === "nested elements") return this.nestedTags(argument);
    const make = (): { value: Value | undefined } => ({ value: mapElements(argument, (item) => this.tag(item)) });
    return memo(this.taggedElements, argument, make).value;
  }

  private nestedTags(trace: Trace): Value | undefined {
    const value = trace.value();
    if (isSequence(value)) return mapElements(trace, (item) => this.nestedTags(item));
    const mayBeList = value.kind === "unknown" && (value.type.kind === "dynamic" || isSequenceType(value.type));
    return mayBeList ? undefined : this.tag(trace);
  }

  private tag(trace: Trace): Value {
    return stringValue(String(this.tagged.push(trace) - 1));
  }

  private untagged(tags: Value): Trace {
    const tagged = tags.kind === "string" ? this.tagged[Number(tags.value)] : undefined;
    if (tagged) return tagged;
    const value = (part: Value): Value => {
      if (isSequence(part)) return tupleValue(part.items.map(value));
      if (isMapping(part)) return objectValue(Array.from(part.entries, ([key, item]) => [key, value(item)]));
      return (part.kind === "string" && this.tagged[Number(part.value)]?.value()) || part;
    };
    const element = (step: Step): Trace => this.untagged(valueAt(tags, step));
    return collection(
      () => value(tags),
      element,
      () => NO_ORIGINS,
    );
  }
}

function mapElements(trace: Trace, convert: (element: Trace) => Value | undefined): Value | undefined {
  const value = trace.value();
  if (value.kind === "null") return value;
  if (isSequence(value)) {
    const items = value.items.map((_, index) => convert(trace.at(index)));
    return items.every((item) => item !== undefined) ? tupleValue(items) : undefined;
  }
  if (!isMapping(value)) return undefined;
  return objectValue(Array.from(value.entries.keys(), (key) => [key, convert(trace.at(key)) ?? value]));
}

function firstPresent(args: readonly Trace[], value: () => Value): Trace | undefined {
  const isAbsent = (given: Value): boolean => given.kind === "null" || (given.kind === "string" && given.value === "");
  const index = args.findIndex((argument) => !isAbsent(argument.value()));
  const chosen = args[index];
  const mayBeAbsent = chosen?.value().kind === "unknown" && index < args.length - 1;
  return chosen && !mayBeAbsent ? converted(chosen, value) : undefined;
}
