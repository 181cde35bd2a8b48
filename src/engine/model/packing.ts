import { mapElements } from "../../schema/containers.ts";
import { nullValue } from "../../values/construct.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import { jsonToType, typeToJson } from "../../values/json-codec.ts";
import { markPaths, marksByPath, unmarkDeep } from "../../values/marks.ts";
import { decodeMsgpack, encodeMsgpack } from "../../values/msgpack.ts";
import type { Type } from "../../values/type.ts";
import { EPHEMERAL, type PathMarks, type Value } from "../../values/value.ts";

/**
 * Data as plain JSON. An array begins with a tag that says what it stands for. A value is msgpack, which keeps
 * unknowns and every digit, beside its marks and the number of its type, since most values share a few types.
 */
export interface Packed {
  readonly types: readonly string[];
  readonly data: unknown;
}

export function pack(root: unknown): Packed {
  const numbers = new Map<string, number>();
  const seen = new Map<Type, number>();

  function typeNumber(type: Type): number {
    let number = seen.get(type);
    if (number === undefined) {
      const text = stringifyJson(typeToJson(type));
      number = numbers.get(text) ?? numbers.size;
      numbers.set(text, number);
      seen.set(type, number);
    }
    return number;
  }

  function visit(data: unknown): unknown {
    if (typeof data !== "object" || data === null) return data;
    if (Array.isArray(data)) return ["list", data.map(visit)];
    if (data instanceof Map) return ["map", [...data].map(([key, item]) => [key, visit(item)])];
    if (data instanceof Uint8Array) return ["bytes", base64(data)];
    if (!isValue(data)) return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, visit(item)]));
    const value = withoutEphemeral(data);
    const bytes = encodeMsgpack(unmarkDeep(value), value.type);
    return ["value", base64(bytes), typeNumber(value.type), visit(marksByPath(value))];
  }

  const data = visit(root);
  return { types: [...numbers.keys()], data };
}

/** Throws if `packed` is not what `pack` gave. */
export function unpack(packed: Packed): unknown {
  const types = packed.types.map((text) => jsonToType(parseJson(text)));

  function visit(data: unknown): unknown {
    if (typeof data !== "object" || data === null) return data;
    if (!Array.isArray(data)) return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, visit(item)]));
    const [tag, content, typeNumber, marks] = data;
    if (tag === "list") return content.map(visit);
    if (tag === "map") return new Map(content.map(([key, item]: unknown[]) => [key, visit(item)]));
    const bytes = new Uint8Array(Buffer.from(content, "base64"));
    if (tag === "bytes") return bytes;
    const type = types[typeNumber];
    if (tag !== "value" || !type) throw new Error("it holds an entry of an unknown kind");
    return markPaths(decodeMsgpack(bytes, type), visit(marks) as PathMarks[]);
  }

  return visit(packed.data);
}

function isValue(data: object): data is Value {
  return "deepMarks" in data;
}

/** None should be in a plan. This is the last place to make sure that none reaches the disk. */
function withoutEphemeral(value: Value): Value {
  if (!(value.deepMarks & EPHEMERAL)) return value;
  return value.marks & EPHEMERAL ? nullValue(value.type) : mapElements(value, withoutEphemeral);
}

function base64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");
}
