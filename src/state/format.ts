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
  /** Its entries of `instances`, after a separator. Empty if it has no object. */
  readonly entries: Buffer;
  /** Its resource up to `instances`, after a comma. Made once it has been the first of that resource. */
  opening?: Buffer;
}

const SEPARATOR = `,${lineBreak(4)}`;
const RESOURCE_END = Buffer.from(`${lineBreak(3)}]${lineBreak(2)}}`);

// Instances are immutable, so a snapshot lays out only those that are new since the last one.
const laidOut = new WeakMap<StoredInstance, Laid>();

function layOut(instance: StoredInstance): Laid {
  let laid = laidOut.get(instance);
  if (!laid) {
    const { mode, type, name } = storedName(instance.address);
    const resource = [formatModule(instance.address.module), mode, type, name].join("\0");
    const text = indentJson(objectEntries(instance), 4);
    laid = { resource, key: instance.address.key, instance, entries: Buffer.from(text && SEPARATOR + text) };
    laidOut.set(instance, laid);
  }
  return laid;
}

/** How much of the file an instance takes. */
export function storedBytes(instance: StoredInstance): number {
  return Math.max(0, layOut(instance).entries.length - SEPARATOR.length);
}

/** Byte for byte the layout that Terraform writes. */
export function serialiseState(state: State): string {
  return textOf(stateChunks(state));
}

export function textOf(chunks: readonly Buffer[]): string {
  return Buffer.concat(chunks).toString();
}

/** The text of `serialiseState` in pieces. An instance that has not changed is neither laid out nor copied again. */
export function stateChunks(state: State): Buffer[] {
  const head = `"version":${VERSION},"terraform_version":"${TERRAFORM_VERSION}","serial":${state.serial}`;
  const before = `${head},"lineage":${stringifyJson(state.lineage)},"outputs":${outputsText(state.outputs)}`;
  const after = `,"check_results":${checksText(state.checks)}${unknownMembers(state.unknownKeys)}}`;
  const chunks: Buffer[] = [Buffer.from(`${indentJson(`{${before},"resources":`, 0)}[`)];
  const resources = groupByResource(state.instances.values());
  for (const members of resources) {
    for (const laid of members) {
      if (laid !== members[0]) chunks.push(laid.entries);
      else {
        laid.opening ??= Buffer.from(
          `,${lineBreak(2)}${indentJson(`{${resourceMembers(laid.instance)},"instances":[`, 2)}`,
        );
        chunks.push(laid.opening.subarray(members === resources[0] ? 1 : 0), laid.entries.subarray(SEPARATOR.length));
      }
    }
    chunks.push(RESOURCE_END);
  }
  chunks.push(Buffer.from(`${resources.length > 0 ? lineBreak(1) : ""}]${indentJson(after, 1)}\n`));
  // Without this, a state could be written and never read.
  if (chunks.reduce((bytes, chunk) => bytes + chunk.length, 0) > MAX_FILE_BYTES)
    fail("State too large", "The state has grown past 512 MiB, which is more than Stemform can write or read.");
  return chunks;
}

function groupByResource(instances: Iterable<StoredInstance>): Laid[][] {
  const groups = new Map<string, Laid[]>();
  for (const instance of instances) {
    const laid = layOut(instance);
    if (laid.entries.length === 0) continue;
    const group = groups.get(laid.resource);
    if (group) group.push(laid);
    else groups.set(laid.resource, [laid]);
  }
  return [...groups]
    .sort(([left], [right]) => compareText(left, right))
    .map(([, group]) => group.sort((left, right) => compareKeys(left.key, right.key)));
}
