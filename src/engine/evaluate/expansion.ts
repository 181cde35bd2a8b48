import type { InstanceKey } from "../../addresses/address.ts";
import type { Repetition } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { MAX_INSTANCES } from "../../diagnostics/limits.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { withoutSharing } from "../../language/scopes.ts";
import { interpolatedVariable, isOldSwitch, legacyWarning } from "../../syntax/legacy.ts";
import type { Expression } from "../../syntax/tree.ts";
import { NULL, numberValue, objectValue, tupleValue, UNKNOWN } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { describeType } from "../../values/describe.ts";
import { toSafeInteger } from "../../values/number.ts";
import { BOOL, NUMBER } from "../../values/type.ts";
import { EPHEMERAL, isMapping, SENSITIVE, type Value } from "../../values/value.ts";
import type { BlockInstance } from "./block-instance.ts";

/** One instance of a block or module call. */
export interface Member {
  readonly key: InstanceKey;
  /** `each.value` */
  readonly each?: Value | undefined;
  /** The configuration no longer has it, but a partial plan leaves its place in the block's value. */
  readonly unwanted?: true;
  /** The `self` of a run whose object is no resource. */
  readonly object?: Value | undefined;
  /** The resource instance that a run belongs to. */
  readonly source?: { readonly block: BlockInstance; readonly member: Member } | undefined;
}

/** "optional" is one instance or none. "unknown" has no members. */
export interface Expansion {
  readonly shape: "single" | "optional" | "list" | "map" | "unknown";
  readonly members: ReadonlyMap<InstanceKey, Member>;
}

const ONLY_MEMBER: Member = { key: undefined };
export const UNKNOWN_EXPANSION: Expansion = { shape: "unknown", members: new Map() };

export function expansionOf(shape: Expansion["shape"], members: readonly Member[]): Expansion {
  return { shape, members: new Map(members.map((member) => [member.key, member])) };
}

const SINGLE = expansionOf("single", [ONLY_MEMBER]);

/** The value of all instances together. */
export function assemble(expansion: Expansion, valueAt: (key: InstanceKey) => Value): Value {
  const keys = [...expansion.members.keys()];
  if (expansion.shape === "unknown") return UNKNOWN;
  if (expansion.shape === "list") return tupleValue(keys.map(valueAt));
  if (expansion.shape === "map") return objectValue(keys.map((key) => [String(key), valueAt(key)]));
  return keys.length > 0 ? valueAt(undefined) : NULL;
}

/** An unknown argument gives an unknown expansion; whether that is an error is for the phase to say. */
export function expand(repetition: Repetition | undefined, scope: Scope, diagnostics: Diagnostics): Expansion {
  if (!repetition) return SINGLE;
  const given = evaluate(repetition.expression, scope, diagnostics);
  const value = given.marks & SENSITIVE ? withPlainNullTests(repetition.expression, scope) : given;
  const outcome =
    value.marks & EPHEMERAL
      ? "It comes from an ephemeral value, which may differ between plan and apply and must not show in the state. Decide the instances with a value that is not ephemeral."
      : repetition.kind === "count"
        ? byCount(withOldSwitch(repetition.expression, value, diagnostics))
        : repetition.kind === "enabled"
          ? byEnabled(value)
          : byForEach(value);
  if (typeof outcome !== "string") return outcome;
  diagnostics.push(error(`Invalid ${repetition.kind} argument`, outcome, repetition.expression.range));
  return UNKNOWN_EXPANSION;
}

/** OpenTofu 1.12's rule. It holds only here, because elsewhere the loss of a mark would show as an update. */
function withPlainNullTests(expression: Expression, scope: Scope): Value {
  return evaluate(expression, { ...withoutSharing(scope), context: { ...scope.context, plainNullTests: true } }, []);
}

function tooMany(size: number): string | undefined {
  return size > MAX_INSTANCES ? `It asks for ${size} instances, and one block may have ${MAX_INSTANCES}.` : undefined;
}

function withOldSwitch(expression: Expression, value: Value, diagnostics: Diagnostics): Value {
  if (!isOldSwitch(value) || interpolatedVariable(expression) === undefined) return value;
  diagnostics.push(legacyWarning("true or false as a count", expression.range));
  if (value.kind === "bool" || value.kind === "string") return numberValue(String(value.value) === "true" ? 1 : 0);
  return value.kind === "unknown" ? UNKNOWN : NULL;
}

function byCount(given: Value): Expansion | string {
  const converted = convert(given, NUMBER);
  if ("error" in converted) {
    const hint = isOldSwitch(given) ? " For one instance or none, write count = CONDITION ? 1 : 0." : "";
    return `It must be a whole number, not ${describeType(given.type)}.${hint}`;
  }
  const { value } = converted;
  if (value.kind === "unknown") return UNKNOWN_EXPANSION;
  if (value.kind !== "number") return "It is null, and must be a whole number.";
  const length = toSafeInteger(value.value);
  if (length === undefined || length < 0) return "It must be a whole number, zero or more.";
  return (
    tooMany(length) ??
    expansionOf(
      "list",
      Array.from({ length }, (_, key) => ({ key })),
    )
  );
}

function byEnabled(given: Value): Expansion | string {
  const converted = convert(given, BOOL);
  if ("error" in converted) return `It must be true or false, not ${describeType(given.type)}.`;
  const { value } = converted;
  if (value.marks & SENSITIVE) return "It is sensitive, and whether an instance exists cannot be hidden.";
  if (value.kind === "unknown") return UNKNOWN_EXPANSION;
  if (value.kind !== "bool") return "It is null, and must be true or false.";
  return expansionOf("optional", value.value ? [ONLY_MEMBER] : []);
}

function byForEach(value: Value): Expansion | string {
  if (value.marks & SENSITIVE)
    return "It is sensitive, and its keys would be shown in addresses. Use nonsensitive() on the keys.";
  const { type } = value;
  if (value.kind === "null") return "It is null, and must be a map or a set of strings.";
  if (type.kind !== "dynamic" && type.kind !== "map" && type.kind !== "object" && type.kind !== "set") {
    const hint = type.kind === "list" || type.kind === "tuple" ? " Convert it with toset()." : "";
    return `It must be a map or a set of strings, not ${describeType(type)}.${hint}`;
  }
  if (isMapping(value)) {
    return (
      tooMany(value.entries.size) ??
      expansionOf(
        "map",
        Array.from(value.entries, ([key, each]) => ({ key, each })),
      )
    );
  }
  if (value.kind !== "set" || !value.whollyKnown) return UNKNOWN_EXPANSION;
  const members: Member[] = [];
  for (const each of value.items) {
    if (each.kind === "null") return "The set holds a null, which cannot be a key.";
    if (each.kind !== "string") return `A set must hold strings, and this is a ${describeType(type)}.`;
    members.push({ key: each.value, each });
  }
  return tooMany(members.length) ?? expansionOf("map", members);
}

export function reportUnknownExpansion(repetition: Repetition, diagnostics: Diagnostics): void {
  const detail =
    "It depends on values that are not known until apply, so the instances cannot be planned. " +
    "Build it from values that are known now, or first apply what it depends on with -target.";
  diagnostics.push(error(`Invalid ${repetition.kind} argument`, detail, repetition.expression.range));
}

/** The `self` of a run or a check. */
export function objectValueOf({ object, source }: Member): Value | undefined {
  return object ?? source?.block.value(source.member.key);
}

/** The address of a run's or a check's object, when that is a resource instance. */
export function objectAddressOf({ source }: Member): string | undefined {
  return source?.block.instanceId(source.member.key);
}
