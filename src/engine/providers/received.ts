import { formatKey } from "../../addresses/address.ts";
import { elementsOf } from "../../schema/containers.ts";
import { markSensitive, markSensitivePaths } from "../../schema/sensitivity.ts";
import { withoutWriteOnly } from "../../schema/write-only.ts";
import type { Path, Value } from "../../values/value.ts";
import type { Subject } from "./subject.ts";

/** A provider's answer as the engine keeps it: no write-only values, and marked as given and as the schema says. */
export function received({ schema }: Pick<Subject, "schema">, value: Value, sensitive: readonly Path[]): Value {
  return markSensitive(markSensitivePaths(withoutWriteOnly(value, schema.block), sensitive), schema.block);
}

/** One fault for each unknown in a value that must have none. */
export function unknownFaults(value: Value, at = ""): string[] {
  if (value.whollyKnown) return [];
  if (value.kind === "unknown" || value.marks) return [`${at || "the object"} is still unknown`];
  return [...elementsOf(value)].flatMap(([key, element]) =>
    unknownFaults(element, value.kind === "object" ? `${at}.${key}` : at + formatKey(key)),
  );
}

export function identityIn(identity: Value | undefined): Value | undefined {
  return identity?.kind === "null" ? undefined : identity;
}
