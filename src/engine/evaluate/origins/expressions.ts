import { type Diagnostics, hasErrors } from "../../../diagnostics/diagnostic.ts";
import { evaluate } from "../../../language/evaluate.ts";
import { freeNames, isInvariant } from "../../../language/invariance.ts";
import type { Scope } from "../../../language/scope.ts";
import { withMemory, withVariables } from "../../../language/scopes.ts";
import type { Call, Conditional, Expression, For, ObjectConstructor, Splat, Variable } from "../../../syntax/tree.ts";
import { evaluatedChildren } from "../../../syntax/walk.ts";
import { NULL, numberValue, objectValue, stringValue, tupleValue, UNKNOWN } from "../../../values/construct.ts";
import { convert } from "../../../values/convert.ts";
import { toSafeInteger } from "../../../values/number.ts";
import { BOOL, STRING } from "../../../values/type.ts";
import { isSequence, isTrue, type Value } from "../../../values/value.ts";
import { append, memo } from "../../model/maps.ts";
import type { FunctionTracer } from "./functions.ts";
import { NO_ORIGINS, type Origins, union } from "./origins.ts";
import { collection, computedFrom, constant, converted, deferred, type Step, stepsOf, type Trace } from "./trace.ts";

/** Where an expression stands. */
export interface TraceScope {
  readonly scope: Scope;
  /** `var`, `module`, `each`, a resource's type and the like. */
  root(variable: Variable): Trace;
  readonly functions: FunctionTracer;
  /** The expressions of this module instance that are the same for all instances of their block. */
  readonly shared: Map<Expression, Trace>;
  /** The names of the loops and `dynamic` blocks around it. */
  readonly bound: ReadonlyMap<string, Trace>;
  /** The element that the innermost splat is at. */
  readonly item?: Trace;
}

const NOTHING = constant(() => NULL);

/** Follows an expression as the evaluator does, and asks the evaluator for every value that decides the way. */
export function traceOf(expression: Expression, at: TraceScope): Trace {
  switch (expression.kind) {
    case "literal":
      return constant(() => expression.value);
    case "parentheses":
    case "templateWrap":
    case "jsonString":
      return traceOf(expression.inner, at);
    case "variable":
      return at.bound.get(expression.name) ?? at.root(expression);
    case "splatItem":
      return at.item ?? NOTHING;
    case "attribute":
      return traceOf(expression.source, at).at(expression.name);
    case "index": {
      const [source, key] = [traceOf(expression.source, at), traceOf(expression.key, at)];
      const step = stepFor(key.value());
      if (step !== undefined) return source.at(step);
      return computedFrom(
        () => union([source.origins(), key.origins()]),
        () => UNKNOWN,
      );
    }
    default: {
      const make = (): Trace => deferred(() => composite(expression, at) ?? fromAllInputs(expression, at));
      const isBound = [...freeNames(expression).variables].some((name) => at.bound.has(name));
      return !isBound && isInvariant(expression, at.scope) ? memo(at.shared, expression, make) : make();
    }
  }
}

export function withNames(at: TraceScope, names: readonly (readonly [string | undefined, Trace])[]): TraceScope {
  const given = names.flatMap(([name, trace]) => (name === undefined ? [] : [[name, trace] as const]));
  const scope = withVariables(at.scope, new Map(given.map(([name, trace]) => [name, trace.value()])));
  return { ...at, scope, bound: new Map([...at.bound, ...given]) };
}

/** The key and the value of each element. Where those are not known, one pair stands for all. */
export function elementsOf(source: Trace): (readonly [key: Trace, value: Trace])[] {
  const value = source.value();
  const steps = stepsOf(value);
  if (!steps) {
    const any = computedFrom(source.origins, () => UNKNOWN);
    return [[any, any]];
  }
  return steps.map((step) => {
    const key = constant(() => (typeof step === "string" ? stringValue(step) : numberValue(step)));
    return [value.kind === "set" ? source.at(step) : key, source.at(step)];
  });
}

export function record(entries: ReadonlyMap<string, Trace>): Trace {
  const value = (): Value => objectValue(Array.from(entries, ([key, trace]) => [key, trace.value()]));
  return collection(value, (step) => entries.get(String(step)) ?? NOTHING, noOrigins);
}

function tuple(items: readonly Trace[]): Trace {
  const value = (): Value => tupleValue(items.map((item) => item.value()));
  return collection(value, (step) => items[Number(step)] ?? NOTHING, noOrigins);
}

function noOrigins(): Origins {
  return NO_ORIGINS;
}

function stepFor(key: Value): Step | undefined {
  const index = key.kind === "number" ? toSafeInteger(key.value) : undefined;
  return index ?? textOf(key);
}

function textOf(value: Value): string | undefined {
  const text = convert(value, STRING);
  return "value" in text && text.value.kind === "string" ? text.value.value : undefined;
}

function truthOf(expression: Expression, { scope }: TraceScope): boolean | undefined {
  const truth = convert(evaluate(expression, scope, []), BOOL);
  return "value" in truth && truth.value.kind === "bool" ? isTrue(truth.value) : undefined;
}

/** Undefined where elements cannot be followed. */
function composite(expression: Expression, at: TraceScope): Trace | undefined {
  switch (expression.kind) {
    case "tuple":
      return tuple(expression.items.map((item) => deferred(() => traceOf(item, at))));
    case "object":
      return object(expression, at);
    case "conditional":
      return chosenBranch(expression, at);
    case "splat":
      return splat(expression, at);
    case "for":
      return loop(expression, at);
    case "call":
      return call(expression, at);
    default:
      return undefined;
  }
}

function fromAllInputs(expression: Expression, at: TraceScope): Trace {
  const inputs = (): Origins[] => {
    const parts = evaluatedChildren(expression);
    if (expression.kind !== "for") return parts.map((part) => traceOf(part, at).origins());
    const source = traceOf(expression.collection, at);
    const inside = iterations(expression, source, at).flatMap((inner) =>
      parts.slice(1).map((part) => traceOf(part, inner).origins()),
    );
    return [source.origins(), ...inside];
  };
  return computedFrom(
    () => union(inputs()),
    () => evaluate(expression, at.scope, []),
  );
}

function object({ items }: ObjectConstructor, at: TraceScope): Trace | undefined {
  const entries = new Map<string, Trace>();
  for (const { key, value } of items) {
    const name = textOf(evaluate(key, at.scope, []));
    if (name === undefined) return undefined;
    entries.set(
      name,
      deferred(() => traceOf(value, at)),
    );
  }
  return record(entries);
}

function chosenBranch(expression: Conditional, at: TraceScope): Trace | undefined {
  const truth = truthOf(expression.condition, at);
  if (truth === undefined) return undefined;
  const branch = traceOf(truth ? expression.whenTrue : expression.whenFalse, at);
  return converted(branch, () => evaluate(expression, at.scope, []));
}

function splat(expression: Splat, at: TraceScope): Trace {
  const source = traceOf(expression.source, at);
  const each = (item: Trace): Trace => deferred(() => traceOf(expression.each, { ...at, item }));
  const value = source.value();
  if (isSequence(value)) return tuple(value.items.map((_, index) => each(source.at(index))));
  if (value.kind === "null") return tuple([]);
  if (value.type.kind === "object" || value.kind !== "unknown") return tuple([each(source)]);
  const all = (): Origins => each(computedFrom(source.origins, () => UNKNOWN)).origins();
  return collection(
    () => UNKNOWN,
    (step) => each(source.at(step)),
    all,
  );
}

function iterations({ keyName, valueName }: For, source: Trace, at: TraceScope): TraceScope[] {
  const around = { ...at, scope: withMemory(at.scope) };
  return elementsOf(source).map(([key, value]) =>
    withNames(around, [
      [keyName, key],
      [valueName, value],
    ]),
  );
}

function loop(expression: For, at: TraceScope): Trace | undefined {
  const source = traceOf(expression.collection, at);
  if (!stepsOf(source.value())) return undefined;
  const groups = new Map<string, Trace[]>();
  for (const inner of iterations(expression, source, at)) {
    const wanted = expression.condition ? truthOf(expression.condition, inner) : true;
    const key = wanted && expression.key ? textOf(evaluate(expression.key, inner.scope, [])) : "";
    if (wanted === undefined || key === undefined) return undefined;
    const value = deferred(() => traceOf(expression.value, inner));
    if (wanted) append(groups, key, value);
  }
  if (!expression.key) return tuple(groups.get("") ?? []);
  const gathered = (group: Trace[]): Trace => (expression.grouped ? tuple(group) : (group[0] ?? NOTHING));
  return record(new Map(Array.from(groups, ([key, group]) => [key, gathered(group)])));
}

function call(expression: Call, at: TraceScope): Trace | undefined {
  const name = expression.name.replace(/^core::/, "");
  if (name === "try" && !expression.expandFinal) {
    const passing = expression.args.find((argument) => {
      const diagnostics: Diagnostics = [];
      evaluate(argument, at.scope, diagnostics);
      return !hasErrors(diagnostics);
    });
    return passing && traceOf(passing, at);
  }
  const args = evaluatedChildren(expression).map((argument) => traceOf(argument, at));
  const spread = expression.expandFinal ? args.pop() : undefined;
  if (spread && !isSequence(spread.value())) return undefined;
  const all = spread ? [...args, ...elementsOf(spread).map(([, value]) => value)] : args;
  return at.functions.result(name, all, at.scope, () => evaluate(expression, at.scope, []));
}
