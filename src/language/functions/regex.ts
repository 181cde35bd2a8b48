import { listValue, nullValue, objectValue, stringValue, tupleValue } from "../../values/construct.ts";
import { DYNAMIC, listType, objectType, STRING, type Type, tupleType } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { argumentAt, elementType, textAt } from "./arguments.ts";
import { compileRegex, type Match, type Regex } from "./regex-syntax.ts";
import { type Family, text, textFunction } from "./signature.ts";

export const REGEX_FUNCTIONS: Family = {
  regex: {
    parameters: [text("pattern"), text("string")],
    returns: matchType,
    neverNull: true,
    call(args) {
      const regex = compileRegex(textAt(args, 0));
      const match = regex.first(textAt(args, 1));
      if (!match) throw new FunctionError("the pattern matches no part of the string");
      return matchValue(regex, match);
    },
  },
  regexall: {
    parameters: [text("pattern"), text("string")],
    returns: (args) => listType(matchType(args)),
    neverNull: true,
    call(args, type) {
      const regex = compileRegex(textAt(args, 0));
      const matches = regex.all(textAt(args, 1)).map((match) => matchValue(regex, match));
      return listValue(elementType(type), matches);
    },
  },
  replace: textFunction(["str", "substr", "replace"], (subject, search, replacement) => {
    if (search.length > 1 && search.startsWith("/") && search.endsWith("/")) {
      return replaceMatches(subject, compileRegex(search.slice(1, -1)), replacement);
    }
    return (search === "" ? ["", ...subject, ""] : subject.split(search)).join(replacement);
  }),
};

function matchType(args: readonly Value[]): Type {
  if (argumentAt(args, 0).kind === "unknown") return DYNAMIC;
  const names = compileRegex(textAt(args, 0)).groupNames;
  if (names.length === 0) return STRING;
  if (names.every((name) => name === "")) return tupleType(names.map(() => STRING));
  if (names.includes("")) throw new FunctionError("either every group has a name, or none does", 0);
  return objectType(names.map((name) => [name, STRING]));
}

function matchValue({ groupNames }: Regex, { groups }: Match): Value {
  const group = (index: number): Value => {
    const found = groups[index];
    return found === undefined ? nullValue(STRING) : stringValue(found);
  };
  if (groupNames.length === 0) return group(0);
  if (groupNames[0] === "") return tupleValue(groupNames.map((_, index) => group(index + 1)));
  return objectValue(groupNames.map((name, index) => [name, group(index + 1)]));
}

function replaceMatches(subject: string, regex: Regex, template: string): string {
  let result = "";
  let copied = 0;
  for (const match of regex.all(subject)) {
    result += subject.slice(copied, match.start) + (template.includes("$") ? expand(template, regex, match) : template);
    copied = match.end;
  }
  return result + subject.slice(copied);
}

/** `$1`, `$name` and `${name}`. As in Go the longest name is taken, so `$1x` is the (empty) group "1x". */
function expand(template: string, { groupNames }: Regex, { groups }: Match): string {
  const reference = /\$(?:\$|([\p{L}\p{Nd}_]+)|\{([\p{L}\p{Nd}_]+)\})/gu;
  return template.replace(reference, (_, bare: string | undefined, braced: string | undefined) => {
    const name = bare ?? braced;
    if (name === undefined) return "$";
    if (/^(?:0|[1-9]\d*)$/.test(name)) return groups[Number(name)] ?? "";
    return groups.find((group, index) => group !== undefined && groupNames[index - 1] === name) ?? "";
  });
}
