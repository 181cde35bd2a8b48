// Between the engine's values and the messages that carry them.
import type { ProviderProblem, RawObject } from "../../engine/ports/provider.ts";
import { nullValue, numberValue, stringValue } from "../../values/construct.ts";
import { parseJson } from "../../values/json.ts";
import { jsonToValue } from "../../values/json-codec.ts";
import { decodeMsgpack, encodeMsgpack } from "../../values/msgpack.ts";
import { toSafeInteger } from "../../values/number.ts";
import type { Type } from "../../values/type.ts";
import type { Path, PathStep, Value } from "../../values/value.ts";
import type { Decoded, Draft } from "./codec.ts";
import {
  type AttributePath,
  type DynamicValue,
  ERROR,
  type Problem,
  type RawState,
  type Timestamp,
  WARNING,
} from "./messages.ts";

export type WireValue = Decoded<typeof DynamicValue>;

export function pack(value: Value, type: Type): Draft<WireValue> {
  return { msgpack: encodeMsgpack(value, type) };
}

export function unpack(wire: WireValue | undefined, type: Type): Value {
  if (wire?.msgpack.length) return decodeMsgpack(wire.msgpack, type);
  if (wire?.json.length) return jsonToValue(parseJson(Buffer.from(wire.json).toString()), type);
  return nullValue(type);
}

export function packRaw({ json, flat }: RawObject): Draft<Decoded<typeof RawState>> {
  return flat ? { flat: [...flat].map(([key, value]) => ({ key, value })) } : { json: Buffer.from(json) };
}

export function unpackPath({ steps }: Decoded<typeof AttributePath>): Path {
  return steps.map(({ attribute, key, index }): PathStep => {
    if (attribute !== undefined) return { kind: "attribute", name: attribute };
    return { kind: "index", key: key === undefined ? numberValue(index ?? 0) : stringValue(key) };
  });
}

export function packPath(path: Path): Draft<Decoded<typeof AttributePath>> {
  return {
    steps: path.map((step) => {
      if (step.kind === "attribute") return { attribute: step.name };
      const { key } = step;
      return key.kind === "number"
        ? { index: toSafeInteger(key.value) }
        : { key: key.kind === "string" ? key.value : "" };
    }),
  };
}

export function packProblem({ severity, summary, detail, path }: ProviderProblem): Draft<Decoded<typeof Problem>> {
  return { severity: severity === "warning" ? WARNING : ERROR, summary, detail, path: path && packPath(path) };
}

export function unpackProblem({ severity, summary, detail, path }: Decoded<typeof Problem>): ProviderProblem {
  return { severity: severity === WARNING ? "warning" : "error", summary, detail, path: path && unpackPath(path) };
}

/** A copy, so that a few kept bytes do not hold on to a whole network buffer. */
export function unpackPrivate(bytes: Uint8Array): Uint8Array | undefined {
  return bytes.length > 0 ? Buffer.from(bytes) : undefined;
}

export function unpackTime(time: Decoded<typeof Timestamp> | undefined): Date | undefined {
  return time && new Date(time.seconds * 1000 + time.nanos / 1e6);
}
