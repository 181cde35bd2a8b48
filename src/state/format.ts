import { compareKeys, formatModule, type InstanceKey } from "../addresses/address.ts";
import { compareText } from "../addresses/text-order.ts";
import { TERRAFORM_VERSION } from "../config/version.ts";
import { fail, failWithCode } from "../diagnostics/diagnostic.ts";
import { positionAt } from "../diagnostics/range.ts";
import { type Json, JsonDepthError, JsonError, parseJson, stringifyJson } from "../values/json.ts";
import { Fields, ShapeError } from "./fields.ts";
import { indentJson, lineBreak, unknownMembers } from "./json-layout.ts";
import type { State, StoredInstance } from "./model.ts";
import { objectEntries, readResource, resourceMembers } from "./resource-codec.ts";
import { checksText, outputsText, readChecks, readOutputs } from "./results-codec.ts";
import { storedName } from "./run-names.ts";
import { fromVersion3 } from "./version-3.ts";

const VERSION = 4;
/** The longest string that Node can hold. */
const MAX_FILE_BYTES = 2 ** 29 - 24;
/** In bytes of UTF-8, for one unit of a string. */
const LONGEST_CHARACTER = 3;
const STATE_KEYS = new Set([
  "version",
  "terraform_version",
  "serial",
  "lineage",
  "outputs",
  "resources",
  "check_results",
]);

/** `name` says where the text came from, for messages. They never quote it, since it may hold secrets. */
export function parseState(text: string, name: string): State {
  const json = parseDocument(text, name);
  try {
    const found = new Fields(json, "the top level");
    refuseOtherFormats(found, name);
    const fields = found.count("version") === VERSION ? found : new Fields(fromVersion3(found), "the top level");
    const instances = new Map<string, StoredInstance>();
    for (const resource of fields.list("resources")) readResource(resource, instances);
    return {
      lineage: fields.text("lineage"),
      serial: fields.count("serial"),
      instances,
      outputs: readOutputs(fields.entries("outputs")),
      checks: readChecks(fields.list("check_results")),
      unknownKeys: fields.others(STATE_KEYS),
    };
  } catch (cause) {
    if (!(cause instanceof ShapeError || cause instanceof JsonError)) throw cause;
    return failAsDamaged(`${name} is not a valid state: ${cause.message}.`);
  }
}

function failAsDamaged(detail: string): never {
  return failWithCode("damaged-state", "Damaged state", detail);
}

function parseDocument(text: string, name: string): Json {
  try {
    return parseJson(text);
  } catch (cause) {
    if (!(cause instanceof JsonError)) throw cause;
    if (cause instanceof JsonDepthError) fail("State nested too deeply", `${name} cannot be read: ${cause.message}.`);
    const { line, column } = positionAt({ name, text }, cause.offset);
    return failAsDamaged(`${name} stops being valid JSON at line ${line}, column ${column}.`);
  }
}

function refuseOtherFormats(fields: Fields, name: string): void {
  if (fields.raw("encrypted_data") !== undefined) {
    fail(
      "Encrypted state is not supported",
      `${name} uses OpenTofu's state encryption. Have OpenTofu write it with the "unencrypted" method first.`,
    );
  }
  if (fields.raw("version") === undefined) throw new ShapeError('it has no "version"');
  const version = fields.count("version");
  if (version === VERSION || version === 3) return;
  const advice =
    version < VERSION
      ? "It is from Terraform 0.6 or earlier: one apply with a later Terraform converts it."
      : "It was written by a newer tool.";
  fail("Unsupported state format", `${name} has format version ${version}; Stemform reads versions 3 and 4. ${advice}`);
}

interface Laid {
  /** Sorts as the stock tools sort resources. */
  readonly resource: string;
  readonly key: InstanceKey;
  readonly instance: StoredInstance;
  readonly text: string;
  readonly bytes: number;
}

// Instances are immutable, so a snapshot lays out only those that are new since the last one.
const laidOut = new WeakMap<StoredInstance, Laid>();

function layOut(instance: StoredInstance): Laid {
  let laid = laidOut.get(instance);
  if (!laid) {
    const { mode, type, name } = storedName(instance.address);
    const resource = [formatModule(instance.address.module), mode, type, name].join("\0");
    const text = indentJson(objectEntries(instance), 4);
    laid = { resource, key: instance.address.key, instance, text, bytes: Buffer.byteLength(text) };
    laidOut.set(instance, laid);
  }
  return laid;
}

/** How much of the file an instance takes. */
export function storedBytes(instance: StoredInstance): number {
  return layOut(instance).bytes;
}

/** Byte for byte the layout that Terraform writes. */
export function serialiseState(state: State): string {
  const head = `"version":${VERSION},"terraform_version":"${TERRAFORM_VERSION}","serial":${state.serial}`;
  const before = `${head},"lineage":${stringifyJson(state.lineage)},"outputs":${outputsText(state.outputs)}`;
  const after = `,"check_results":${checksText(state.checks)}${unknownMembers(state.unknownKeys)}}`;
  const parts = [indentJson(`{${before},"resources":`, 0), "["];
  const resources = groupByResource(state.instances.values());
  for (const [index, members] of resources.entries()) {
    for (const [place, { instance, text }] of members.entries()) {
      if (place > 0) parts.push(",", lineBreak(4), text);
      else {
        const opening = indentJson(`{${resourceMembers(instance)},"instances":[`, 2);
        parts.push(index > 0 ? "," : "", lineBreak(2), opening, text);
      }
    }
    parts.push(lineBreak(3), "]", lineBreak(2), "}");
  }
  parts.push(resources.length > 0 ? lineBreak(1) : "", "]", indentJson(after, 1), "\n");
  // Node counts bytes when it reads, and characters here: without this, a state could be written and never read.
  if (parts.reduce((length, part) => length + part.length, 0) > MAX_FILE_BYTES / LONGEST_CHARACTER)
    refuseIfUnreadable(parts);
  return parts.join("");
}

function refuseIfUnreadable(parts: readonly string[]): void {
  if (parts.reduce((bytes, part) => bytes + Buffer.byteLength(part), 0) <= MAX_FILE_BYTES) return;
  fail("State too large", "The state has grown past 512 MiB, which is more than Stemform can write or read.");
}

function groupByResource(instances: Iterable<StoredInstance>): Laid[][] {
  const groups = new Map<string, Laid[]>();
  for (const instance of instances) {
    const laid = layOut(instance);
    if (laid.text === "") continue;
    const group = groups.get(laid.resource);
    if (group) group.push(laid);
    else groups.set(laid.resource, [laid]);
  }
  return [...groups]
    .sort(([left], [right]) => compareText(left, right))
    .map(([, group]) => group.sort((left, right) => compareKeys(left.key, right.key)));
}
