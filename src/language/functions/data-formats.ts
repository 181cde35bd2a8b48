import { stringValue, unknownValue } from "../../values/construct.ts";
import { isNeverNull } from "../../values/refinements.ts";
import { BOOL, DYNAMIC, NUMBER, STRING, type Type } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";
import { argumentAt, textAt } from "./arguments.ts";
import { decodeCsv } from "./csv.ts";
import { decodeJson, encodeJson } from "./json.ts";
import { dynamic, type Family, fromTexts, text, UNCHECKED } from "./signature.ts";
import { decodeYaml } from "./yaml/decode.ts";
import { encodeYaml } from "./yaml/encode.ts";

const JSON_OPENERS: Partial<Record<Type["kind"], string>> = {
  string: '"',
  object: "{",
  map: "{",
  tuple: "[",
  list: "[",
  set: "[",
};

export const DATA_FUNCTIONS: Family = {
  csvdecode: fromTexts(["str"], DYNAMIC, decodeCsv),
  jsondecode: {
    parameters: [text("str")],
    returns: (args) => jsonTypeByPrefix(argumentAt(args, 0)),
    call: (args) => decodeJson(textAt(args, 0)),
  },
  jsonencode: {
    parameters: [dynamic("val", UNCHECKED)],
    returns: STRING,
    neverNull: true,
    call(args) {
      const value = argumentAt(args, 0);
      if (value.whollyKnown) return stringValue(encodeJson(value));
      return unknownValue(STRING, isNeverNull(value) ? { prefix: JSON_OPENERS[value.type.kind] } : undefined);
    },
  },
  yamldecode: {
    parameters: [text("src")],
    returns: DYNAMIC,
    call: (args) => decodeYaml(textAt(args, 0)),
  },
  yamlencode: {
    parameters: [dynamic("value", { allowNull: true, allowDynamic: true })],
    returns: STRING,
    call(args) {
      const value = argumentAt(args, 0);
      return value.whollyKnown ? stringValue(encodeYaml(value)) : unknownValue(STRING);
    },
  },
};

function jsonTypeByPrefix(source: Value): Type {
  const first = source.kind === "unknown" ? source.refinements?.prefix?.trim()[0] : undefined;
  if (first === undefined || "{[n".includes(first)) return DYNAMIC;
  if (first === '"') return STRING;
  if (first === "t" || first === "f") return BOOL;
  if (/[-.\d]/.test(first)) return NUMBER;
  throw new FunctionError("does not start as JSON does", 0);
}
