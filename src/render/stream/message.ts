import { formatInstance, formatKey, formatModule, formatName, type InstanceAddress } from "../../addresses/address.ts";
import { stringifyJson } from "../../values/json.ts";

/** One line of a `-json` stream. */
export interface Message {
  readonly type: string;
  readonly text: string;
  readonly level?: "info" | "warn" | "error";
  readonly fields?: object;
}

export function messageLine({ type, text, level = "info", fields }: Message, time: Date): string {
  const head = { "@level": level, "@message": text, "@module": "terraform.ui", "@timestamp": time.toISOString() };
  return `${stringifyJson({ ...head, ...fields, type })}\n`;
}

export function resourceJson(address: InstanceAddress): object {
  return {
    addr: formatInstance(address),
    module: formatModule(address.module),
    resource: formatName(address) + formatKey(address.key),
    implied_provider: address.type.split("_", 1)[0],
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}
