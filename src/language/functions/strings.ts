import { boolValue, FALSE, listValue, stringValue, TRUE, unknownValue } from "../../values/construct.ts";
import { BOOL, listType, STRING } from "../../values/type.ts";
import { FunctionError } from "../function.ts";
import { argumentAt, integerAt, itemsAt, textAt, textsOf } from "./arguments.ts";
import { graphemes } from "./graphemes.ts";
import { lowerCase, titleCase, upperCase } from "./letter-case.ts";
import { type Family, fromTexts, number, text, textFunction } from "./signature.ts";

const MAX_INDENT = 1 << 24;

export const STRING_FUNCTIONS: Family = {
  upper: textFunction(["str"], upperCase),
  lower: textFunction(["str"], lowerCase),
  title: textFunction(["str"], titleCase),
  strrev: textFunction(["str"], (subject) => graphemes(subject).reverse().join("")),
  chomp: textFunction(["str"], (subject) => {
    let end = subject.length;
    while (subject[end - 1] === "\n" || subject[end - 1] === "\r") end--;
    return subject.slice(0, end);
  }),
  trimspace: textFunction(["str"], (subject) => trim(subject, (character) => /\p{White_Space}/u.test(character))),
  trim: textFunction(["str", "cutset"], (subject, cutset) => trim(subject, (character) => cutset.includes(character))),
  trimprefix: textFunction(["str", "prefix"], (subject, prefix) =>
    subject.startsWith(prefix) ? subject.slice(prefix.length) : subject,
  ),
  trimsuffix: textFunction(["str", "suffix"], (subject, suffix) =>
    subject.endsWith(suffix) ? subject.slice(0, subject.length - suffix.length) : subject,
  ),
  split: fromTexts(["separator", "str"], listType(STRING), (separator, subject) => {
    const parts = separator === "" ? [...subject] : subject.split(separator);
    return listValue(STRING, parts.map(stringValue));
  }),
  endswith: fromTexts(["str", "suffix"], BOOL, (subject, suffix) => boolValue(subject.endsWith(suffix))),
  strcontains: {
    ...fromTexts(["str", "substr"], BOOL, (subject, part) => boolValue(subject.includes(part))),
    neverNull: false,
  },
  startswith: {
    parameters: [text("str", { allowUnknown: true }), text("prefix")],
    returns: BOOL,
    neverNull: true,
    call(args) {
      const subject = argumentAt(args, 0);
      const prefix = textAt(args, 1);
      if (subject.kind !== "unknown") return boolValue(textAt(args, 0).startsWith(prefix));
      const known = subject.refinements?.prefix ?? "";
      if (known.startsWith(prefix)) return TRUE;
      return Buffer.byteLength(known) >= Buffer.byteLength(prefix) ? FALSE : unknownValue(BOOL);
    },
  },
  substr: {
    parameters: [text("str"), number("offset"), number("length")],
    returns: STRING,
    neverNull: true,
    call(args) {
      const offset = integerAt(args, 1);
      const length = integerAt(args, 2);
      const rest = graphemes(textAt(args, 0)).slice(offset);
      // After a negative offset, Terraform reads a length of zero as "to the end".
      const toEnd = length < 0 || (length === 0 && offset < 0);
      return stringValue((toEnd ? rest : rest.slice(0, length)).join(""));
    },
  },
  indent: {
    parameters: [number("spaces"), text("str")],
    returns: STRING,
    neverNull: true,
    call(args) {
      const spaces = integerAt(args, 0);
      if (spaces < 0 || spaces > MAX_INDENT) throw new FunctionError(`must be between 0 and ${MAX_INDENT}`, 0);
      return stringValue(textAt(args, 1).replaceAll("\n", `\n${" ".repeat(spaces)}`));
    },
  },
  join: {
    parameters: [text("separator")],
    variadic: { name: "lists", type: listType(STRING) },
    returns: STRING,
    neverNull: true,
    call(args) {
      if (args.length < 2) throw new FunctionError("at least one list is required");
      if (args.some((arg) => !arg.whollyKnown)) return unknownValue(STRING);
      const parts = args.flatMap((_, index) => (index === 0 ? [] : textsOf(itemsAt(args, index), index)));
      return stringValue(parts.join(textAt(args, 0)));
    },
  },
};

function trim(subject: string, isCut: (character: string) => boolean): string {
  const characters = [...subject];
  const start = characters.findIndex((character) => !isCut(character));
  const end = characters.findLastIndex((character) => !isCut(character));
  return start < 0 ? "" : characters.slice(start, end + 1).join("");
}
