import { quote } from "../../addresses/address.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { justAttributes } from "../../syntax/content.ts";
import { parseFile } from "../../syntax/parse.ts";
import { isIdentifier } from "../../syntax/token.ts";
import { objectValue, stringValue, unknownValue } from "../../values/construct.ts";
import { formatNumber } from "../../values/number.ts";
import { DYNAMIC, STRING } from "../../values/type.ts";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { constantScope } from "../scopes.ts";
import { argumentAt, entriesAt, textAt } from "./arguments.ts";
import { countGraphemes } from "./graphemes.ts";
import { dynamic, text } from "./signature.ts";
import { failOnErrors } from "./templates.ts";

/** The functions of the built-in provider, `provider::terraform::NAME`. */
export const TERRAFORM_PROVIDER_FUNCTIONS: Map<string, FunctionDefinition> = new Map([
  ["decode_tfvars", { parameters: [text("content")], returns: DYNAMIC, call: decodeVariables }],
  ["encode_tfvars", encoder("input", encodeVariables)],
  ["encode_expr", encoder("expr", (args) => valueAsExpression(argumentAt(args, 0)))],
]);

function encoder(parameter: string, encode: (args: readonly Value[]) => string): FunctionDefinition {
  return {
    parameters: [dynamic(parameter, { allowDynamic: true })],
    returns: STRING,
    call: (args) => (argumentAt(args, 0).whollyKnown ? stringValue(indented(encode(args))) : unknownValue(STRING)),
  };
}

function decodeVariables(args: readonly Value[]): Value {
  const diagnostics: Diagnostics = [];
  const body = parseFile({ name: "tfvars", text: textAt(args, 0).replace(/^\ufeff/, "") }, diagnostics);
  const entries = [...justAttributes(body, diagnostics)].map(([name, attribute]): [string, Value] => [
    name,
    evaluate(attribute.expression, constantScope(), diagnostics),
  ]);
  failOnErrors(diagnostics, true);
  return objectValue(entries);
}

function encodeVariables(args: readonly Value[]): string {
  const entries = entriesAt(args, 0);
  if (![...entries.keys()].every((name) => isIdentifier(name))) {
    throw new FunctionError("each key must be a valid variable name", 0);
  }
  return assignments(entries);
}

/** HCL for a known value, not yet indented. */
export function valueAsExpression(value: Value): string {
  if (isSequence(value)) return `[${value.items.map((item) => valueAsExpression(item)).join(", ")}]`;
  if (isMapping(value)) {
    return value.entries.size === 0 ? "{}" : `{\n${assignments(value.entries)}}`;
  }
  if (value.kind === "string") return quote(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  return value.kind === "bool" ? String(value.value) : "null";
}

/** The equals signs of consecutive one-line values line up, as `fmt` leaves them. */
function assignments(entries: ReadonlyMap<string, Value>): string {
  let result = "";
  let run: [name: string, value: string][] = [];
  function endRun(): void {
    const width = run.reduce((widest, [name]) => Math.max(widest, countGraphemes(name)), 0);
    for (const [name, value] of run) result += `${name}${" ".repeat(width - countGraphemes(name))} = ${value}\n`;
    run = [];
  }
  for (const [key, item] of entries) {
    const value = valueAsExpression(item);
    const standsAlone = value.includes("\n");
    if (standsAlone) endRun();
    run.push([isIdentifier(key) ? key : quote(key), value]);
    if (standsAlone) endRun();
  }
  endRun();
  return result;
}

/** As `fmt` indents: one level for each earlier line whose brackets are still open. */
function indented(source: string): string {
  const depths: number[] = [];
  let depth = 0;
  const lines = source.split("\n").map((line) => {
    const before = depth;
    for (const [token] of line.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}]/g)) {
      if (token.length === 1) depth += "[{".includes(token) ? 1 : -1;
    }
    while ((depths.at(-1) ?? -1) >= depth) depths.pop();
    const level = depths.length;
    if (depth > before) depths.push(before);
    return "  ".repeat(level) + line;
  });
  return lines.join("\n");
}
