import { formatInstance, type InstanceAddress } from "../addresses/address.ts";
import { BUILTIN_PROVIDER, type ProviderConfigAddress } from "../addresses/provider.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { type Json, JsonError, JsonNumber, parseJson, stringifyJson } from "../values/json.ts";
import { sortedMap } from "../values/type.ts";
import type { Path } from "../values/value.ts";
import { Fields, ShapeError } from "./fields.ts";
import { type FileGroup, groupFiles, ungroupFiles } from "./file-groups.ts";
import { hookFields, readHook } from "./hook-codec.ts";
import { delegateJson, hostJson, onJson, readDelegate, readHost, readOn } from "./host-codec.ts";
import { memberFields, readMember } from "./member-codec.ts";
import type { StoredObject } from "./model.ts";
import { refuseNewerFormat } from "./object-codec.ts";
import { objectJson } from "./object-json.ts";
import { hooksJson, readHooks } from "./rollout-hooks.ts";
import type { Fingerprint, RecordedFile, RecordedGate, RecordedUndo, RunRecord } from "./run-record.ts";

/** Format 2 added the member and groups of files. A record without a member is written as format 1 until it is migrated. */
const RECORD_FORMAT = 2;

/** The type of a tuple takes a line of the state for each item. */
const LONGEST_TUPLE = 100;

export const RUN_PROVIDER: ProviderConfigAddress = { module: [], source: BUILTIN_PROVIDER, alias: undefined };

// A record is parsed once, however often the engine asks.
const records = new WeakMap<StoredObject, RunRecord>();

/** The record as the `input` of a `terraform_data`. */
export function encodeRun(record: RunRecord, options: { readonly dependencies: readonly string[] }): StoredObject {
  const value = recordJson(record);
  const input = { value, type: impliedType(value) };
  const object: StoredObject = {
    tainted: false,
    schemaVersion: 0,
    attributes: stringifyJson({ id: record.id, input, output: null, triggers_replace: null }),
    sensitivePaths: [
      ...(record.sensitive ? [inputPath("output")] : []),
      ...(record.undo ? [inputPath("undo")] : []),
      ...(record.hooks ? [inputPath("hooks")] : []),
    ],
    private: undefined,
    dependencies: options.dependencies,
    createBeforeDestroy: false,
  };
  records.set(object, record);
  return object;
}

/** A stored record with other contents. All else about the stored object stays. */
export function reencodeRun(object: StoredObject, record: RunRecord): StoredObject {
  const { attributes, sensitivePaths } = encodeRun(record, object);
  const amended = { ...object, attributes, sensitivePaths };
  records.set(amended, record);
  return amended;
}

/** The record that this object was encoded from or has been decoded to, if any. */
export function decodedRun(object: StoredObject): RunRecord | undefined {
  return records.get(object);
}

export function decodeRun(object: StoredObject, address: InstanceAddress): RunRecord {
  const cached = records.get(object);
  if (cached) return cached;
  const name = formatInstance(address);
  try {
    const attributes = new Fields(parseJson(object.attributes), "its attributes");
    const fields = new Fields(attributes.child("input")?.raw("value"), "the record");
    refuseNewerFormat(`The record of ${name}`, fields.count("format"), RECORD_FORMAT);
    const record = readRecord(attributes.text("id"), fields);
    records.set(object, record);
    return record;
  } catch (cause) {
    if (!(cause instanceof ShapeError || cause instanceof JsonError)) throw cause;
    return fail(
      "Damaged run record",
      `The record of ${name} cannot be read: ${cause.message}. Drop it with "stemform state rm"; the next apply then repeats the run.`,
    );
  }
}

function inputPath(name: string): Path {
  return [
    { kind: "attribute", name: "input" },
    { kind: "attribute", name },
  ];
}

function impliedType(json: Json): Json {
  if (json instanceof Map) return ["object", new Map([...json].map(([key, item]) => [key, impliedType(item)]))];
  if (Array.isArray(json) && json.length > LONGEST_TUPLE && json.every((item) => typeof item === "string"))
    return ["list", "string"];
  if (Array.isArray(json)) return ["tuple", json.map(impliedType)];
  if (json instanceof JsonNumber) return "number";
  return typeof json === "boolean" ? "bool" : "string";
}

export function recordJson(record: RunRecord): Json {
  const { host, undo } = record;
  const { groups, inputs, files } = record.member ? groupFiles(record) : { ...record, groups: undefined };
  return objectJson({
    format: record.member ? RECORD_FORMAT : 1,
    type: record.type,
    status: record.status,
    unreached: record.unreached,
    failed_gate: record.failedGate,
    gates: record.gates && sortedMap(Array.from(record.gates, ([name, gate]) => [name, gateJson(gate)])),
    member: record.member && objectJson(memberFields(record.member)),
    object: record.object,
    identity: record.identity,
    host: host && hostJson(host),
    delegate: record.delegate && delegateJson(record.delegate),
    in_group: record.inGroup,
    founding: record.founding,
    hooks: record.hooks && hooksJson(record.hooks),
    sudo: record.sudo !== false,
    run_as: typeof record.sudo === "string" ? record.sudo : undefined,
    salt: record.salt,
    inputs: fingerprintsJson(inputs),
    output: sortedMap(record.output),
    sensitive: record.sensitive,
    files: files.map(({ path, sha256, mode, owner, created, tracked }) =>
      objectJson({ path, sha256, mode, owner, created, tracked }),
    ),
    file_groups: groups?.map(groupJson),
    undo: undo && undoJson(undo),
    after_instances: [...record.afterInstances],
    after_blocks: [...record.afterBlocks],
    needed_blocks: record.neededBlocks && [...record.neededBlocks],
  });
}

export function readRecord(id: string, fields: Fields): RunRecord {
  const host = fields.child("host");
  const delegate = fields.child("delegate");
  const undo = fields.child("undo");
  const member = fields.child("member");
  const hooks = fields.child("hooks");
  const gates = fields.entries("gates");
  const inputs = readFingerprints(fields, "inputs");
  const grouped = fields.list("file_groups").flatMap((json) => ungroupFiles(readGroup(json), inputs));
  return {
    id,
    type: fields.oneOf("type", ["local-exec", "remote-exec", "file"]),
    status: fields.oneOf("status", ["done", "started", "failed", "undone"]),
    unreached: fields.raw("unreached") === true || undefined,
    failedGate: fields.optionalText("failed_gate"),
    gates: gates.length > 0 ? new Map(gates.map(([name, json]) => [name, readGate(json)])) : undefined,
    member: member && readMember(member),
    object: fields.optionalText("object"),
    identity: fields.optionalText("identity"),
    host: host && readHost(host),
    delegate: delegate && readDelegate(delegate),
    inGroup: fields.raw("in_group") === true || undefined,
    hooks: hooks && readHooks(hooks),
    founding: fields.raw("founding") === true || undefined,
    sudo: fields.optionalText("run_as") ?? fields.flag("sudo"),
    salt: fields.text("salt"),
    inputs,
    output: fields.textMap("output"),
    sensitive: fields.flag("sensitive"),
    files: fields.list("files").map(readFile).concat(grouped),
    undo: undo && readUndo(undo),
    afterInstances: fields.texts("after_instances"),
    afterBlocks: fields.texts("after_blocks"),
    neededBlocks: member && fields.texts("needed_blocks"),
  };
}

function gateJson(gate: RecordedGate): Json {
  return objectJson({
    arguments: gate.arguments,
    host: gate.host && hostJson(gate.host),
    on: gate.on && onJson(gate.on),
  });
}

function readGate(json: Json): RecordedGate {
  const fields = new Fields(json, "a gate");
  const host = fields.child("host");
  const on = fields.child("on");
  return { arguments: fields.optionalText("arguments"), host: host && readHost(host), on: on && readOn(on) };
}

function undoJson(undo: RecordedUndo): Json {
  return objectJson({
    ...hookFields(undo),
    continue_on_failure: undo.continueOnFailure,
    skips_teardown: undo.skipsTeardown,
  });
}

function readUndo(fields: Fields): RecordedUndo {
  return {
    ...readHook(fields),
    continueOnFailure: fields.flag("continue_on_failure"),
    skipsTeardown: fields.flag("skips_teardown") || undefined,
  };
}

function fingerprintsJson(fingerprints: ReadonlyMap<string, Fingerprint>): Json {
  return sortedMap(Array.from(fingerprints, ([name, fingerprint]) => [name, objectJson(fingerprint)]));
}

function readFingerprints(fields: Fields, key: string): Map<string, Fingerprint> {
  return new Map(fields.entries(key).map(([name, json]) => [name, readFingerprint(json)]));
}

function readFingerprint(json: Json): Fingerprint {
  const fields = new Fields(json, "an input");
  const hash = fields.optionalText("hash");
  return hash === undefined ? { text: fields.text("text") } : { hash };
}

function groupJson({ mode, owner, created, tracked, settings, lines }: FileGroup): Json {
  return objectJson({ mode, owner, created, tracked, inputs: settings && fingerprintsJson(settings), files: lines });
}

function readGroup(json: Json): FileGroup {
  const fields = new Fields(json, "a group of files");
  return {
    mode: fields.optionalText("mode"),
    owner: fields.optionalText("owner"),
    created: fields.flag("created"),
    tracked: fields.flag("tracked"),
    settings: fields.child("inputs") && readFingerprints(fields, "inputs"),
    lines: fields.texts("files"),
  };
}

function readFile(json: Json): RecordedFile {
  const fields = new Fields(json, "a file");
  return {
    path: fields.text("path"),
    sha256: fields.optionalText("sha256"),
    mode: fields.optionalText("mode"),
    owner: fields.optionalText("owner"),
    created: fields.flag("created"),
    tracked: fields.flag("tracked"),
  };
}
