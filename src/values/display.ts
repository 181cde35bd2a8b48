import { describeType } from "./describe.ts";
import { formatNumber } from "./number.ts";
import { quote } from "./quote.ts";
import type { Type } from "./type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "./value.ts";

/** A value as `console` and `output` print it. */
export function displayValue(value: Value): string {
  return display(value, "");
}

/** A type as the console's `type(...)` prints it. */
export function displayType(type: Type, indent = ""): string {
  const inner = `${indent}    `;
  switch (type.kind) {
    case "list":
    case "set":
    case "map":
      if (type.element.kind === "object" || type.element.kind === "tuple") {
        return enclose(`${type.kind}(`, [`${displayType(type.element, inner)},`], ")", indent, inner);
      }
      return `${type.kind}(${displayType(type.element, indent)})`;
    case "tuple": {
      const lines = type.elements.map((element) => `${displayType(element, inner)},`);
      return `tuple(${enclose("[", lines, "]", indent, inner)})`;
    }
    case "object": {
      const lines = [...type.attributes].map(([name, attribute]) => `${name}: ${displayType(attribute, inner)},`);
      return `object(${enclose("{", lines, "}", indent, inner)})`;
    }
    default:
      return type.kind;
  }
}

function display(value: Value, indent: string): string {
  if (value.kind === "unknown") return "(known after apply)";
  if (value.marks & SENSITIVE) return "(sensitive value)";
  if (value.marks & EPHEMERAL) return "(ephemeral value)";
  const inner = `${indent}  `;
  switch (value.kind) {
    case "null":
      return displayNull(value.type);
    case "bool":
      return String(value.value);
    case "number":
      return formatNumber(value.value);
    case "string":
      return displayText(value.value, indent);
    case "map":
    case "object": {
      const lines = [...value.entries].map(([key, item]) => `${displayText(key, inner)} = ${display(item, inner)}`);
      const text = enclose("{", lines, "}", indent, inner);
      return value.kind === "map" ? `tomap(${text})` : text;
    }
    default: {
      const lines = value.items.map((item) => `${display(item, inner)},`);
      const text = enclose("[", lines, "]", indent, inner);
      return value.kind === "tuple" ? text : `to${value.kind}(${text})`;
    }
  }
}

function displayNull(type: Type): string {
  switch (type.kind) {
    case "dynamic":
      return "null";
    case "tuple":
    case "object":
      return `null /* ${type.kind} */`;
    case "list":
    case "set":
    case "map":
      return `to${type.kind}(null) /* of ${describeType(type.element, "dynamic")} */`;
    default:
      return `to${type.kind}(null)`;
  }
}

function displayText(text: string, indent: string): string {
  if (!text.includes("\n")) return quote(text);
  const lines = text.split("\n");
  const taken = new Set(lines.map((line) => line.trim()));
  let delimiter = "EOT";
  while (taken.has(delimiter)) delimiter += "_";
  return [`${indent ? "<<-" : "<<"}${delimiter}`, ...lines, delimiter].join(`\n${indent}`);
}

function enclose(open: string, lines: readonly string[], close: string, indent: string, inner: string): string {
  return lines.length === 0 ? open + close : `${open}\n${inner}${lines.join(`\n${inner}`)}\n${indent}${close}`;
}
