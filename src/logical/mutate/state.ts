// The computed attributes of a `logical_mutate`.
import { fail } from "../../diagnostics/diagnostic.ts";
import { attribute, withAttributes } from "../../providers/builtin/attributes.ts";
import { Fields, ShapeError } from "../../state/fields.ts";
import { readRecord, recordJson } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { mapValue, nullValue, stringValue, unknownValue } from "../../values/construct.ts";
import { type Json, JsonError, parseJson, stringifyJson } from "../../values/json.ts";
import { mapType, STRING } from "../../values/type.ts";
import { isTrue, type Value } from "../../values/value.ts";
import type { Session } from "../session.ts";
import type { Mutation } from "./mutation.ts";

/** What the last refresh found on the host. Each is a line for the plan, or undefined if all was well. */
export interface Drift {
  readonly files?: string | undefined;
  readonly expect?: string | undefined;
}

/** The content of `record`. */
export interface Stored {
  readonly run: RunRecord;
  readonly drift: Drift;
}

export const DONE = "done";
const OUTPUT = mapType(STRING);

export function storedIn(state: Value, session: Session): Stored {
  const given = session.arguments(state);
  try {
    const fields = new Fields(parseJson(Buffer.from(given.text("record") ?? "", "base64").toString()), "the record");
    const run = readRecord(given.text("id") ?? "", new Fields(fields.raw("run"), "its run"));
    noteSensitive(run, session);
    return { run, drift: { files: fields.optionalText("file_drift"), expect: fields.optionalText("expect_drift") } };
  } catch (cause) {
    if (!(cause instanceof ShapeError || cause instanceof JsonError)) throw cause;
    return fail(
      "Damaged record",
      `The record of this mutation cannot be read: ${cause.message}. Drop it with "state rm"; the next apply then runs it again.`,
    );
  }
}

export function noteSensitive({ sensitive, output }: RunRecord, { provider }: Session): void {
  for (const text of sensitive ? output.values() : []) provider.sensitiveOutputs.add(text);
}

/** `edited` names the files on this machine that differ from the record. */
export function withStored(value: Value, { run, drift }: Stored, edited: readonly string[] = []): Value {
  const json = new Map<string, Json>([["run", recordJson(run)]]);
  if (drift.files !== undefined) json.set("file_drift", drift.files);
  if (drift.expect !== undefined) json.set("expect_drift", drift.expect);
  const findings = [
    run.status === "done" ? undefined : "failed",
    edited.length > 0 ? `edited: ${edited.join(", ")}` : undefined,
    drift.files,
    drift.expect,
  ];
  const output = mapValue(
    STRING,
    Array.from(run.output, ([name, text]) => [name, stringValue(text)]),
  );
  return withAttributes(withOutput(value, output), {
    id: stringValue(run.id),
    status: stringValue(findings.filter((text) => text !== undefined).join("; ") || DONE),
    // Not plain JSON, because Stemform would mask each text in a sensitive document: the host, for one.
    record: stringValue(Buffer.from(stringifyJson(json)).toString("base64")),
  });
}

/** As planned for a mutation that will run, or may. */
export function withPending(value: Value): Value {
  const pending = unknownValue(STRING);
  return withAttributes(withOutput(value, unknownValue(OUTPUT)), {
    id: pending,
    record: pending,
    status: stringValue(DONE),
  });
}

/** Only a schema can make an attribute sensitive, so there are two, and `sensitive` chooses between them. */
function withOutput(value: Value, output: Value): Value {
  const sensitive = attribute(value, "sensitive");
  const [shown, hidden] =
    sensitive.kind === "unknown"
      ? [unknownValue(OUTPUT), unknownValue(OUTPUT)]
      : isTrue(sensitive)
        ? [nullValue(OUTPUT), output]
        : [output, nullValue(OUTPUT)];
  return withAttributes(value, { output: shown, sensitive_output: hidden });
}

/** The record of a run that stays in effect, with the edits that are no reason to repeat it. */
export function kept(run: RunRecord, { uploads, undo, sensitive }: Mutation): Stored {
  const tracked = new Set(uploads.flatMap((upload) => (upload.tracked ? upload.destination : [])));
  const files = run.files.map((file) => ({ ...file, tracked: tracked.has(file.path) }));
  return { run: { ...run, files, undo, sensitive }, drift: {} };
}
