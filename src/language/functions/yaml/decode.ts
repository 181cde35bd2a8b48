import { FALSE, NULL, numberValue, objectValue, stringValue, TRUE, tupleValue } from "../../../values/construct.ts";
import { fromBigInt, INFINITY, NEGATIVE_INFINITY, parseNumber } from "../../../values/number.ts";
import { quote } from "../../../values/quote.ts";
import { STRING } from "../../../values/type.ts";
import type { Value } from "../../../values/value.ts";
import { converted } from "../arguments.ts";
import { parseBase64 } from "../bytes.ts";
import { formatTimestamp, parseTimestamp } from "../timestamps.ts";
import { yamlError } from "./cursor.ts";
import { parseYaml, type Scalar, type YamlNode } from "./parse.ts";

const TAGS = ["!!str", "!!binary", "!!bool", "!!int", "!!float", "!!null", "!!timestamp"];
const NUMBER = /^(?:0o[0-7]+|0x[\da-fA-F]+|[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/;
const ZONED =
  /^(\d{4})-(\d\d?)-(\d\d?)[Tt](\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(?:Z|([-+])([01]\d|2[0-4]):([0-5]\d|60))$/;
const UNZONED = /^(\d{4})-(\d\d?)-(\d\d?)(?: +(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?)?$/;

/** An anchor's value is absent while the anchor is being read. */
type Anchors = Map<string, Value>;

export function decodeYaml(source: string): Value {
  return nodeValue(parseYaml(source), new Map());
}

function nodeValue(node: YamlNode, anchors: Anchors): Value {
  if (node.anchor) anchors.delete(node.anchor);
  const value = contentValue(node, anchors);
  if (node.anchor) anchors.set(node.anchor, value);
  return value;
}

function contentValue(node: YamlNode, anchors: Anchors): Value {
  const { content, tag, line } = node;
  if (content.kind === "alias") {
    const value = anchors.get(content.name);
    if (!value) throw yamlError(line, "refers to an anchor that is not complete before it");
    return value;
  }
  if (content.kind === "scalar") {
    const value = scalarValue(content, node);
    return content.style === "block" && !tag ? converted(value, STRING) : value;
  }
  if (tag && tag !== (content.kind === "mapping" ? "!!map" : "!!seq"))
    throw yamlError(line, `has a ${content.kind} with the tag ${quote(tag)}`);
  if (content.kind === "sequence") return tupleValue(content.items.map((item) => nodeValue(item, anchors)));
  const entries = content.entries.flatMap(([key, item]): [string, Value][] => {
    const name = key.content.kind === "scalar" ? converted(scalarValue(key.content, key), STRING) : NULL;
    if (name.kind !== "string") throw yamlError(key.line, "has a key that is not a string");
    const value = nodeValue(item, anchors);
    if (name.value !== "<<" || key.tag) return [[name.value, value]];
    // Of several mappings, the earlier wins.
    return (value.kind === "tuple" ? value.items.toReversed() : [value]).flatMap((merged) => {
      if (merged.kind !== "object") throw yamlError(key.line, "merges something other than mappings");
      return [...merged.entries];
    });
  });
  return objectValue(entries);
}

/** As in Terraform, what the text looks like outranks any tag but !!str and !!binary. */
function scalarValue({ text, style }: Scalar, { tag, line }: YamlNode): Value {
  if (tag && !TAGS.includes(tag)) throw yamlError(line, `has the tag ${quote(tag)}, which is not supported`);
  const mayBeTyped = tag !== "!!str" && tag !== "!!binary" && /^(?:[-+.~\dyYnNtTfFoO]|$)/.test(text);
  if (mayBeTyped) {
    if (style === "quoted") return stringValue(text);
    if (!tag && /^\.(?:nan|NaN|NAN)$/.test(text)) throw yamlError(line, "has a NaN, which is not a number");
    const found = keyword(text) ?? (!tag || tag === "!!timestamp" ? timestamp(text) : undefined);
    if (found) return found;
    if (NUMBER.test(text)) tag = "!!float";
  }
  if (!tag || tag === "!!str" || (tag === "!!binary" && parseBase64(text))) return stringValue(text);
  if (tag === "!!null") return NULL;
  const value = tag === "!!int" || tag === "!!float" ? number(text.replaceAll("_", "")) : undefined;
  if (!value) throw yamlError(line, `has a value that is not a valid ${tag}`);
  return value;
}

function keyword(text: string): Value | undefined {
  if (/^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return TRUE;
  if (/^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return FALSE;
  if (/^(?:|~|null|Null|NULL)$/.test(text)) return NULL;
  if (/^[-+]?\.(?:inf|Inf|INF)$/.test(text)) return numberValue(text.startsWith("-") ? NEGATIVE_INFINITY : INFINITY);
  return undefined;
}

function timestamp(text: string): Value | undefined {
  const parsed = parseTimestamp(text, ZONED) ?? parseTimestamp(text, UNZONED);
  return parsed && stringValue(formatTimestamp(parsed));
}

function number(text: string): Value | undefined {
  const decimal = parseNumber(text);
  if (decimal !== undefined) return numberValue(decimal);
  const [, sign, digits] = /^([-+]?)(0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.exec(text) ?? [];
  if (!digits || BigInt(digits) >= 2n ** 64n) return undefined;
  return numberValue(fromBigInt(sign === "-" ? -BigInt(digits) : BigInt(digits)));
}
