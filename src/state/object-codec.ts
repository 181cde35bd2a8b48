import { compareText } from "../addresses/text-order.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { type Json, stringifyJson } from "../values/json.ts";
import { jsonToValue, valueToJson } from "../values/json-codec.ts";
import { DYNAMIC, sortedMap } from "../values/type.ts";
import type { Path, PathStep } from "../values/value.ts";
import { Fields, ShapeError } from "./fields.ts";
import { unknownMembers } from "./json-layout.ts";
import type { InstanceNotes, StoredObject } from "./model.ts";
import { hooksJson, readHooks } from "./rollout-hooks.ts";
import { shownDependency, storedDependency } from "./run-names.ts";

const NOTES_FORMAT = 1;

const OBJECT_KEYS = new Set([
  "index_key",
  "status",
  "deposed",
  "provider",
  "schema_version",
  "attributes",
  "attributes_flat",
  "sensitive_attributes",
  "identity_schema_version",
  "identity",
  "private",
  "dependencies",
  "create_before_destroy",
  "stemform",
]);

/** `what` names the data, such as "The journal". */
export function refuseNewerFormat(what: string, found: number, known: number): void {
  if (found <= known) return;
  fail(
    "Written by a newer Stemform",
    `${what} has format ${found}, and this version reads up to ${known}. Upgrade Stemform to work with it.`,
  );
}

export function readObject(fields: Fields, address: string): StoredObject {
  const attributes = fields.raw("attributes");
  const flat = attributes === undefined && fields.raw("attributes_flat") !== undefined;
  const identity = fields.raw("identity");
  const encodedPrivate = fields.text("private");
  const notes = fields.child("stemform");
  return {
    tainted: fields.oneOf("status", ["", "tainted"]) === "tainted",
    schemaVersion: fields.count("schema_version"),
    attributes: attributes === undefined ? "{}" : stringifyJson(attributes),
    flatAttributes: flat ? fields.textMap("attributes_flat") : undefined,
    sensitivePaths: fields.list("sensitive_attributes").map((path) => readPath(path, address)),
    private: encodedPrivate === "" ? undefined : Buffer.from(encodedPrivate, "base64"),
    identity:
      identity === undefined
        ? undefined
        : { version: fields.count("identity_schema_version"), json: stringifyJson(identity) },
    dependencies: fields.texts("dependencies").map(shownDependency).sort(compareText),
    createBeforeDestroy: fields.flag("create_before_destroy"),
    notes: notes && readNotes(notes, address),
    unknownKeys: fields.others(OBJECT_KEYS),
  };
}

/** The members from `schema_version` on, as compact JSON without braces. */
export function objectMembers(object: StoredObject): string {
  let text = `"schema_version":${object.schemaVersion}`;
  text += object.flatAttributes
    ? `,"attributes_flat":${stringifyJson(sortedMap(object.flatAttributes))}`
    : `,"attributes":${object.attributes}`;
  text += `,"sensitive_attributes":[${object.sensitivePaths.map(pathText).sort(compareText).join(",")}]`;
  text += `,"identity_schema_version":${object.identity?.version ?? 0}`;
  if (object.identity) text += `,"identity":${object.identity.json}`;
  if (object.private?.length) text += `,"private":"${Buffer.from(object.private).toString("base64")}"`;
  if (object.dependencies.length > 0) {
    text += `,"dependencies":${stringifyJson(object.dependencies.map(storedDependency).sort(compareText))}`;
  }
  if (object.createBeforeDestroy) text += `,"create_before_destroy":true`;
  return text + unknownMembers(object.unknownKeys) + notesMember(object.notes);
}

function readPath(json: Json, address: string): Path {
  const what = `a sensitive path of ${address}`;
  if (!Array.isArray(json)) throw new ShapeError(`${what} is not a list`);
  return json.map((item): PathStep => {
    const step = new Fields(item, `a step in ${what}`);
    return step.oneOf("type", ["get_attr", "index"]) === "get_attr"
      ? { kind: "attribute", name: step.text("value") }
      : { kind: "index", key: jsonToValue(step.raw("value") ?? null, DYNAMIC) };
  });
}

function pathText(path: Path): string {
  return stringifyJson(
    path.map((step) =>
      step.kind === "attribute"
        ? { type: "get_attr", value: step.name }
        : { type: "index", value: valueToJson(step.key, DYNAMIC) },
    ),
  );
}

function readNotes(fields: Fields, address: string): InstanceNotes {
  refuseNewerFormat(`The "stemform" key of ${address}`, fields.count("format"), NOTES_FORMAT);
  const [progress, hooks] = [fields.child("progress"), fields.child("hooks")];
  return {
    hooks: hooks && readHooks(hooks),
    progress: progress && { done: progress.count("done"), started: progress.flag("started") },
    triggers: fields.raw("triggers") === undefined ? undefined : fields.textMap("triggers"),
  };
}

function notesMember(notes: InstanceNotes | undefined): string {
  const progress = notes?.progress && { done: notes.progress.done, started: notes.progress.started };
  const triggers = notes?.triggers?.size ? sortedMap(notes.triggers) : undefined;
  const hooks = notes?.hooks && hooksJson(notes.hooks);
  if (!progress && !triggers && !hooks) return "";
  return `,"stemform":${stringifyJson({ format: NOTES_FORMAT, progress, triggers, hooks })}`;
}
