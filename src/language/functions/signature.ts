import { stringValue } from "../../values/construct.ts";
import { DYNAMIC, NUMBER, STRING, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { FunctionDefinition, Parameter } from "../function.ts";
import { textAt } from "./arguments.ts";

/** Functions by name. */
export type Family = Readonly<Record<string, FunctionDefinition>>;

type Allowances = Omit<Parameter, "name" | "type">;

export const MARKED: Allowances = { allowMarked: true };

/** Null, unknown and untyped arguments all reach the function; marks do not. */
export const UNCHECKED: Allowances = { allowNull: true, allowUnknown: true, allowDynamic: true };

export function text(name: string, allowances?: Allowances): Parameter {
  return { name, type: STRING, ...allowances };
}

export function number(name: string, allowances?: Allowances): Parameter {
  return { name, type: NUMBER, ...allowances };
}

export function dynamic(name: string, allowances?: Allowances): Parameter {
  return { name, type: DYNAMIC, ...allowances };
}

/** A function whose parameters are all strings, and whose result is never null. */
export function fromTexts(
  names: readonly string[],
  returns: Type,
  compute: (...texts: string[]) => Value,
): FunctionDefinition {
  return {
    parameters: names.map((name) => text(name)),
    returns,
    neverNull: true,
    call: (args) => compute(...args.map((_, index) => textAt(args, index))),
  };
}

/** A function from strings to a string. */
export function textFunction(names: readonly string[], compute: (...texts: string[]) => string): FunctionDefinition {
  return fromTexts(names, STRING, (...texts) => stringValue(compute(...texts)));
}
