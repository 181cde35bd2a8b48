import { JsonError, MAX_DECODED_DEPTH, parseJson, stringifyJson } from "../../values/json.ts";
import { impliedValue, valueToJson } from "../../values/json-codec.ts";
import type { Value } from "../../values/value.ts";
import { FunctionError } from "../function.ts";

export function encodeJson(value: Value): string {
  return reporting(() => stringifyJson(valueToJson(value, value.type)));
}

export function decodeJson(text: string): Value {
  return reporting(() => impliedValue(parseJson(text, MAX_DECODED_DEPTH)));
}

function reporting<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (!(cause instanceof JsonError)) throw cause;
    throw new FunctionError(cause.offset > 0 ? `${cause.message} at offset ${cause.offset}` : cause.message);
  }
}
