import { formatKey, quote } from "../addresses/address.ts";
import { describeType } from "../values/describe.ts";
import { identical } from "../values/equality.ts";
import { formatNumber } from "../values/number.ts";
import { mayBecome } from "../values/refinements.ts";
import { conforms } from "../values/type-relations.ts";
import { isMapping, isSequence, type SequenceValue, type Value } from "../values/value.ts";
import { elementOf, elementsOf, entryOf, isSingle } from "./containers.ts";
import type { BlockSchema, NestedBlockSchema } from "./schema.ts";

type Check = (planned: Value, actual: Value, at: string, faults: string[]) => void;

/** The ways in which a later value breaks what a plan promised. Both may be marked; no marked value is named. */
export function inconsistencies(block: BlockSchema, planned: Value, actual: Value): string[] {
  const faults: string[] = [];
  objectCheck(block)(planned, actual, "", faults);
  return faults;
}

function objectCheck(block: BlockSchema): Check {
  return (planned, actual, at, faults) => {
    if (planned.kind === "unknown") return;
    if ((planned.kind === "null") !== (actual.kind === "null")) {
      faults.push(`${at || "the object"} ${planned.kind === "null" ? "has appeared" : "has vanished"}`);
      return;
    }
    for (const [key, promised] of elementsOf(planned)) {
      const name = String(key);
      const found = entryOf(actual, name);
      if (!found || found === promised) continue;
      const where = `${at}.${name}`;
      const nested = block.blocks.get(name);
      const before = faults.length;
      if (nested) checkBlocks(nested, promised, found, where, faults);
      else checkValue(promised, found, where, faults);
      if (faults.length === before) continue;
      const secret = nested ? promised.marks | found.marks : promised.deepMarks | found.deepMarks;
      if (secret || planned.marks || actual.marks || block.attributes.get(name)?.sensitive) {
        faults.length = before;
        faults.push(`${where}, which is sensitive, is not as planned`);
      }
    }
  };
}

function checkBlocks(nested: NestedBlockSchema, planned: Value, actual: Value, at: string, faults: string[]): void {
  const check = objectCheck(nested.block);
  if (isSingle(nested.nesting)) check(planned, actual, at, faults);
  else if (isContainer(planned) && isContainer(actual)) checkElements(check, planned, actual, at, faults);
}

function checkValue(planned: Value, actual: Value, at: string, faults: string[]): void {
  if (planned.type.kind === "dynamic" || (planned.whollyKnown && identical(planned, actual))) return;
  if (!conforms(actual.type, planned.type)) {
    faults.push(`${at} was planned as ${describeType(planned.type)} and is now ${describeType(actual.type)}`);
  } else if (planned.kind === "unknown") {
    if (actual.kind !== "unknown" && !mayBecome(planned, actual)) {
      faults.push(`${at} is now ${summary(actual)}, which the plan had ruled out`);
    }
  } else if (isContainer(planned) && isContainer(actual)) {
    checkElements(checkValue, planned, actual, at, faults);
  } else if (planned.kind !== "null" || actual.kind !== "null") {
    faults.push(`${at} was planned as ${summary(planned)} and is now ${summary(actual)}`);
  }
}

function checkElements(check: Check, planned: Value, actual: Value, at: string, faults: string[]): void {
  if (planned.kind === "set" && actual.kind === "set") {
    checkSet(check, planned, actual, at, faults);
    return;
  }
  const step = (key: string | number): string => (planned.kind === "object" ? `${at}.${key}` : at + formatKey(key));
  for (const [key, promised] of elementsOf(planned)) {
    const found = elementOf(actual, key);
    if (found) check(promised, found, step(key), faults);
    else faults.push(`${step(key)} has vanished`);
  }
  for (const [key] of elementsOf(actual)) if (!elementOf(planned, key)) faults.push(`${step(key)} has appeared`);
}

/** Elements have no identity, so each needs some counterpart. Unknown ones may merge, but none may be added. */
function checkSet(check: Check, planned: SequenceValue, actual: SequenceValue, at: string, faults: string[]): void {
  if (identical(planned, actual)) return;
  const fits = (promised: Value, found: Value): boolean => {
    const differences: string[] = [];
    check(promised, found, at, differences);
    return differences.length === 0;
  };
  if (!planned.items.every((promised) => actual.items.some((found) => fits(promised, found)))) {
    faults.push(`${at} has lost an element that was planned`);
  } else if (
    actual.items.length > planned.items.length ||
    !actual.items.every((found) => planned.items.some((promised) => fits(promised, found)))
  ) {
    faults.push(`${at} has an element that was not planned`);
  }
}

function isContainer(value: Value): boolean {
  return isSequence(value) || isMapping(value);
}

function summary(value: Value): string {
  if (value.kind === "string") return quote(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  if (value.kind === "bool") return String(value.value);
  return value.kind === "null" || value.kind === "unknown" ? value.kind : describeType(value.type);
}
