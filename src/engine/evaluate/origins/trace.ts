import { NULL, UNKNOWN, unknownValue } from "../../../values/construct.ts";
import { convert } from "../../../values/convert.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { formatNumber } from "../../../values/number.ts";
import { isMapping, isSequence, type Value } from "../../../values/value.ts";
import { append, lazy, memo } from "../../model/maps.ts";
import { NO_ORIGINS, type Origin, type Origins, only, union } from "./origins.ts";

/** An attribute's name, a map's key, or a position in a list or a set. */
export type Step = string | number;

/** A value that knows, element by element, where it came from. Nothing is worked out before it is asked for. */
export interface Trace {
  value(): Value;
  at(step: Step): Trace;
  origins(): Origins;
}

export function stepsOf(value: Value): Step[] | undefined {
  if (isSequence(value)) return [...value.items.keys()];
  return isMapping(value) ? [...value.entries.keys()] : undefined;
}

export function valueAt(value: Value, step: Step): Value {
  if (isSequence(value)) return value.items[Number(step)] ?? NULL;
  if (isMapping(value)) return value.entries.get(String(step)) ?? NULL;
  const type = value.type.kind === "object" ? value.type.attributes.get(String(step)) : undefined;
  return value.kind !== "unknown" ? NULL : type ? unknownValue(type) : UNKNOWN;
}

/** A value whose elements all have the same origins. */
function uniform(compute: () => Value, originsOf: (value: () => Value, depth: number) => Origins, depth = 0): Trace {
  const value = lazy(compute);
  return {
    value,
    origins: lazy(() => originsOf(value, depth)),
    at: (step) => uniform(() => valueAt(value(), step), originsOf, depth + 1),
  };
}

export function constant(value: () => Value): Trace {
  return uniform(value, () => NO_ORIGINS);
}

/** An instance, or one of its attributes. */
export function readFrom(origin: Origin, value: () => Value): Trace {
  return uniform(value, (read, depth) => only(origin, read().whollyKnown, depth > 1));
}

/** A new value, every part of which comes from all of its inputs. */
export function computedFrom(inputs: () => Origins, value: () => Value): Trace {
  const all = lazy(inputs);
  return uniform(value, (result) => {
    if (all() === NO_ORIGINS) return NO_ORIGINS;
    return { origin: undefined, parts: [all()], known: all().known || result().whollyKnown, computed: true };
  });
}

/** A collection whose elements have origins of their own. `unexpanded` serves while it is unknown which there are. */
export function collection(compute: () => Value, element: (step: Step) => Trace, unexpanded: () => Origins): Trace {
  const value = lazy(compute);
  const elements = new Map<Step, Trace>();
  const at = (step: Step): Trace => memo(elements, step, () => element(step));
  const origins = lazy(() => {
    const steps = stepsOf(value());
    return steps ? union(steps.map((step) => at(step).origins())) : unexpanded();
  });
  return { value, at, origins };
}

/** Puts off choosing a trace until it is used. */
export function deferred(choose: () => Trace): Trace {
  const chosen = lazy(choose);
  return { value: () => chosen().value(), at: (step) => chosen().at(step), origins: () => chosen().origins() };
}

/** The same, with more origins for the whole and for each element. */
export function alsoFrom(trace: Trace, more: Origins): Trace {
  if (more === NO_ORIGINS) return trace;
  return {
    value: trace.value,
    at: (step) => alsoFrom(trace.at(step), more),
    origins: lazy(() => union([trace.origins(), more])),
  };
}

/** `source` after a type conversion, which may drop attributes, fill in defaults and sort elements into a set. */
export function converted(source: Trace, value: () => Value): Trace {
  return deferred(() => {
    const [before, after] = [source.value(), value()];
    if (before === after) return source;
    const lostElements = after.kind === "unknown" && before.kind !== "unknown";
    if (lostElements) return computedFrom(source.origins, () => after);
    if (after.kind === "set") return pickedByValue([source], after);
    const element = (step: Step): Trace => converted(source.at(step), () => valueAt(after, step));
    return collection(() => after, element, source.origins);
  });
}

/** A result that holds some elements of the sources, in an order that depends on their values. */
export function pickedByValue(sources: readonly Trace[], result: Value): Trace {
  const everything = computedFrom(
    () => union(sources.map((source) => source.origins())),
    () => result,
  );
  if (!result.whollyKnown || !isSequence(result) || !("element" in result.type)) return everything;
  const type = result.type.element;
  const candidates = new Map<string, Trace[]>();
  for (const source of sources) {
    for (const step of stepsOf(source.value()) ?? []) {
      const item = convert(unmarkDeep(valueAt(source.value(), step)), type);
      if ("value" in item) append(candidates, outline(item.value), source.at(step));
    }
  }
  const element = (step: Step): Trace => {
    const item = valueAt(result, step);
    const found = candidates.get(outline(item)) ?? [];
    if (found[0] && found.length === 1) return converted(found[0], () => item);
    if (found.length === 0) return everything.at(step);
    return computedFrom(
      () => union(found.map((each) => each.origins())),
      () => item,
    );
  };
  return collection(() => result, element, everything.origins);
}

/** Equal for equal values, whether lists or tuples, maps or objects. What is unknown or secret shows as "?". */
export function outline(value: Value): string {
  if (value.kind === "unknown" || value.marks) return "?";
  if (isSequence(value)) return `[${value.items.map(outline).join()}]`;
  if (isMapping(value))
    return `{${Array.from(value.entries, ([key, item]) => JSON.stringify(key) + outline(item)).join()}}`;
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "null" ? "null" : JSON.stringify(value.value);
}
