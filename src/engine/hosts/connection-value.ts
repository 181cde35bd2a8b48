import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import type { Body } from "../../syntax/tree.ts";
import { NULL, objectValue, UNKNOWN } from "../../values/construct.ts";
import { convert } from "../../values/convert.ts";
import { withMarks } from "../../values/marks.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { Arguments } from "./arguments.ts";
import { CONNECTION_SCHEMA } from "./schemas.ts";

const NAMES = [...CONNECTION_SCHEMA.attributes.keys()];
const NO_BODY: readonly Body[] = [];

/** An object or a map as the arguments of a `connection` block. Null is no connection. Errors point at `range`. */
export function connectionValue(value: Value, range: Range, diagnostics: Diagnostics): Arguments | undefined {
  if (value.kind === "null") return undefined;
  const refuse = (detail: string): Value => {
    diagnostics.push(error("Invalid connection argument", detail, range));
    return UNKNOWN;
  };
  if (isMapping(value)) {
    for (const name of value.entries.keys()) {
      if (CONNECTION_SCHEMA.attributes.has(name)) continue;
      const attribute = value.marks ? "One attribute of this sensitive value" : JSON.stringify(name);
      refuse(`${attribute} is not an argument of a connection.${didYouMean(name, NAMES)}`);
    }
  } else if (value.kind !== "unknown" || !["object", "map", "dynamic"].includes(value.type.kind)) {
    refuse('It must be an object with the arguments of a connection block, such as { host = "10.0.1.20" }.');
  }
  const entries = Array.from(CONNECTION_SCHEMA.attributes, ([name, { type }]): [string, Value] => {
    const given = isMapping(value) ? (value.entries.get(name) ?? NULL) : mayHave(value, name) ? UNKNOWN : NULL;
    const converted = convert(given, type);
    if ("error" in converted) return [name, refuse(`Its "${name}" does not suit a connection: ${converted.error}.`)];
    return [name, converted.value.kind === "null" ? converted.value : withMarks(converted.value, value.marks)];
  });
  return new Arguments(objectValue(entries), NO_BODY, range, diagnostics);
}

function mayHave({ type }: Value, name: string): boolean {
  return type.kind !== "object" || type.attributes.has(name);
}
