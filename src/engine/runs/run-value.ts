import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { mapValue, NOT_NULL, nullValue, objectValue, stringValue, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { mapType, objectType, STRING } from "../../values/type.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";

/** What `provisioner.NAME` is for one run. */
export function runValue(record: RunRecord, sensitive = record.sensitive): Value {
  return objectOf(stringValue(record.id), outputValue(record.output), sensitive);
}

/** The output is known in advance for a run that will be adopted. */
export function pendingRunValue(sensitive: boolean, output?: RunRecord["output"]): Value {
  const planned = output ? outputValue(output) : unknownValue(mapType(STRING), NOT_NULL);
  return objectOf(unknownValue(STRING, NOT_NULL), planned, sensitive);
}

export function noRunValue(): Value {
  return nullValue(
    objectType([
      ["id", STRING],
      ["output", mapType(STRING)],
    ]),
  );
}

/** A record gets its `id` from its first success. */
export function everSucceeded(record: RunRecord | undefined): record is RunRecord {
  return record !== undefined && record.id !== "";
}

/** It has succeeded, or it takes over from a run that had. */
export function wasInEffect(record: RunRecord): boolean {
  return record.member?.succeeds === true || everSucceeded(record);
}

/** Whether the instance is a run that is on record, but has no outputs because it has only ever failed. */
export function lacksOutputs(instance: StoredInstance | undefined): boolean {
  const current = instance?.address.mode === "provisioner" && instance.current;
  return Boolean(current && !everSucceeded(decodeRun(current, instance.address)));
}

function outputValue(output: RunRecord["output"]): Value {
  return mapValue(
    STRING,
    Array.from(output, ([name, text]) => [name, stringValue(text)]),
  );
}

function objectOf(id: Value, output: Value, sensitive: boolean): Value {
  return objectValue([
    ["id", id],
    ["output", withMarks(output, sensitive ? SENSITIVE : 0)],
  ]);
}
