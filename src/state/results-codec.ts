import { compareText } from "../addresses/text-order.ts";
import { type Json, stringifyJson } from "../values/json.ts";
import { jsonToType, jsonToValue, typeToJson, valueToJson } from "../values/json-codec.ts";
import { sortedMap } from "../values/type.ts";
import { Fields } from "./fields.ts";
import { unknownMembers } from "./json-layout.ts";
import type { CheckResult, CheckStatus, StoredOutput } from "./model.ts";

const OUTPUT_KEYS = new Set(["value", "type", "sensitive"]);
const CHECK_KINDS = ["resource", "output", "check", "var"] as const;
const CHECK_STATUSES = ["pass", "fail", "error"] as const;

const outputTexts = new WeakMap<StoredOutput, string>();

export function readOutputs(entries: Iterable<[string, Json]>): Map<string, StoredOutput> {
  const outputs = new Map<string, StoredOutput>();
  for (const [name, json] of entries) {
    const fields = new Fields(json, `the output ${JSON.stringify(name)}`);
    const type = jsonToType(fields.raw("type") ?? fields.wrong("type", "a type"));
    outputs.set(name, {
      value: jsonToValue(fields.raw("value") ?? null, type),
      sensitive: fields.flag("sensitive"),
      unknownKeys: fields.others(OUTPUT_KEYS),
    });
  }
  return outputs;
}

export function outputsText(outputs: ReadonlyMap<string, StoredOutput>): string {
  return `{${[...sortedMap(outputs)].map(([name, output]) => `${stringifyJson(name)}:${outputText(output)}`).join(",")}}`;
}

function outputText(output: StoredOutput): string {
  let text = outputTexts.get(output);
  if (text === undefined) {
    const { value, sensitive } = output;
    const known = { value: valueToJson(value, value.type), type: typeToJson(value.type) };
    text = stringifyJson({ ...known, sensitive: sensitive || undefined });
    text = `${text.slice(0, -1)}${unknownMembers(output.unknownKeys)}}`;
    outputTexts.set(output, text);
  }
  return text;
}

/** Results of a kind that this version does not know are dropped: the next plan works them all out again. */
export function readChecks(list: readonly Json[]): CheckResult[] {
  return list.flatMap((json) => {
    const fields = new Fields(json, "a check result");
    const kind = CHECK_KINDS.find((known) => known === fields.text("object_kind"));
    if (!kind) return [];
    const objects = fields.list("objects").map((item) => {
      const object = new Fields(item, "a checked object");
      const messages = object.texts("failure_messages");
      return { address: object.text("object_addr"), status: readStatus(object), messages };
    });
    return [{ kind, address: fields.text("config_addr"), status: readStatus(fields), objects }];
  });
}

function readStatus(fields: Fields): CheckStatus {
  return CHECK_STATUSES.find((known) => known === fields.text("status")) ?? "unknown";
}

export function checksText(checks: readonly CheckResult[]): string {
  if (checks.length === 0) return "null";
  return stringifyJson(
    byAddress(checks).map(({ kind, address, status, objects }) => ({
      object_kind: kind,
      config_addr: address,
      status,
      objects:
        objects.length === 0
          ? null
          : byAddress(objects).map((object) => ({
              object_addr: object.address,
              status: object.status,
              failure_messages: object.messages.length > 0 ? [...object.messages] : undefined,
            })),
    })),
  );
}

function byAddress<T extends { readonly address: string }>(items: readonly T[]): T[] {
  return items.toSorted((left, right) => compareText(left.address, right.address));
}
