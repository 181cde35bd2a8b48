import { listValue, NOT_NULL, stringValue, unknownValue } from "../../values/construct.ts";
import { safePrefix } from "../../values/refinements.ts";
import { BOOL, listType, NUMBER, STRING } from "../../values/type.ts";
import { isSequenceType } from "../../values/type-relations.ts";
import { isSequence, type Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { converted, numberAt, textAt } from "./arguments.ts";
import { formatFloat, formatInteger, type Verb } from "./format-numbers.ts";
import { countGraphemes, graphemes } from "./graphemes.ts";
import { encodeJson } from "./json.ts";
import { hasKnownLength, lengthRange } from "./length.ts";
import { dynamic, type Family, text, UNCHECKED } from "./signature.ts";

/** Go's own limit on a width or a precision. */
const MAX_SIZE = 1_000_000;

export const FORMAT_FUNCTIONS: Family = {
  format: {
    parameters: [text("format")],
    variadic: dynamic("args", UNCHECKED),
    returns: STRING,
    neverNull: true,
    call(args) {
      const format = textAt(args, 0);
      if (args.every((arg) => arg.whollyKnown)) return stringValue(formatText(format, args));
      const prefix = safePrefix(format.slice(0, Math.max(format.indexOf("%"), 0)));
      return unknownValue(STRING, prefix ? { prefix } : undefined);
    },
  },
  formatlist: {
    parameters: [text("format")],
    variadic: dynamic("args", UNCHECKED),
    returns: listType(STRING),
    neverNull: true,
    call(args, type) {
      const format = textAt(args, 0);
      const length = commonLength(args);
      if (args.some(hidesItems)) return unknownValue(type);
      const results = Array.from({ length }, (_, position) => {
        const row = args.map((arg) => (isSequence(arg) ? (arg.items[position] ?? arg) : arg));
        const known = row.every((item) => item.whollyKnown);
        return known ? stringValue(formatText(format, row)) : unknownValue(STRING, NOT_NULL);
      });
      return listValue(STRING, results);
    },
  },
};

function hidesItems(arg: Value): boolean {
  if (arg.kind === "unknown") return arg.type.kind === "dynamic" || isSequenceType(arg.type);
  return arg.kind === "set" && !hasKnownLength(arg);
}

function commonLength(args: readonly Value[]): number {
  let common: number | undefined;
  for (const [index, arg] of args.entries()) {
    if (arg.kind === "null" || !isSequenceType(arg.type) || !hasKnownLength(arg)) continue;
    if (arg.kind === "unknown" && arg.type.kind !== "tuple") continue;
    const length = lengthRange(arg).min;
    common ??= length;
    if (length !== common) throw new FunctionError(`has ${length} elements, but an earlier list has ${common}`, index);
  }
  return common ?? 1;
}

/** `args` starts with the format itself, so a verb's argument number is its index. */
function formatText(format: string, args: readonly Value[]): string {
  let next = 1;
  let highest = 0;
  const pattern = /%(?:%|([-+# 0]*)([1-9]\d*)?(?:\.(\d*))?(?:\[([1-9]\d*)\])?([a-zA-Z]))?/g;
  const result = format.replace(pattern, (whole: string, ...groups: (string | undefined)[]) => {
    if (whole === "%%") return "%";
    const [flags = "", width = "0", precision, position = next, letter, offset] = groups;
    if (!letter) throw new FunctionError(`the % at offset ${offset} starts no valid verb; write %% for a % sign`, 0);
    const verb = { flags, letter, width: Number(width), precision: precision === undefined ? precision : +precision };
    if (Math.max(verb.width, verb.precision ?? 0) > MAX_SIZE) throw new FunctionError(`${whole} is too wide`, 0);
    const index = Number(position);
    const value = args[index];
    if (!value) throw new FunctionError(`${whole} needs value number ${index}, but ${args.length - 1} are given`);
    next = index + 1;
    highest = Math.max(highest, index);
    return formatValue(verb, value, index);
  });
  if (highest < args.length - 1) throw new FunctionError("the format has no verb for this argument", highest + 1);
  return result;
}

function formatValue(verb: Verb, value: Value, index: number): string {
  const { letter } = verb;
  if (letter === "v") return pad(verb, verb.flags.includes("#") ? encodeJson(value) : naturalText(value));
  if (value.kind === "null") throw new FunctionError(`%${letter} cannot format null`, index);
  if (letter === "t") return encodeJson(converted(value, BOOL, index));
  if ("bdoxX".includes(letter)) return formatInteger(verb, numberAt([converted(value, NUMBER, index)], 0), index);
  if ("eEfgG".includes(letter)) return formatFloat(verb, numberAt([converted(value, NUMBER, index)], 0));
  if (letter !== "s" && letter !== "q") throw new FunctionError(`there is no verb %${letter}`, 0);
  const whole = textAt([converted(value, STRING, index)], 0);
  const shown = verb.precision ? graphemes(whole).slice(0, verb.precision).join("") : whole;
  return pad(verb, letter === "q" ? encodeJson(stringValue(shown)) : shown);
}

function naturalText(value: Value): string {
  if (value.kind === "string") return value.value;
  if (value.kind !== "number") return encodeJson(value);
  return formatFloat({ flags: "", letter: "g", width: 0, precision: undefined }, value.value);
}

function pad({ flags, width }: Verb, content: string): string {
  if (width === 0) return content;
  const padding = (flags.includes("0") ? "0" : " ").repeat(Math.max(width - countGraphemes(content), 0));
  return flags.includes("-") ? content + padding : padding + content;
}
