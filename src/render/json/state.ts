import { compareInstances, formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import { TERRAFORM_VERSION } from "../../config/version.ts";
import { readIdentity, readStored } from "../../engine/providers/stored.ts";
import { EMPTY_STATE, type State, type StoredInstance, type StoredObject } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { stringifyJson } from "../../values/json.ts";
import { typeToJson } from "../../values/json-codec.ts";
import { sortedMap } from "../../values/type.ts";
import { type SchemaLookup, schemaFor } from "../object-diff.ts";
import { checksJson } from "./checks.ts";
import { listOrNothing, mapOrNothing, sortedBy } from "./collections.ts";
import { type ModuleEntry, moduleTreeJson } from "./modules.ts";
import { knownJson, sensitiveMask } from "./values.ts";

const FORMAT_VERSION = "1.0";

/** What `show -json` prints for a state. */
export function stateJson(state: State, schemas: SchemaLookup): string {
  return stringifyJson(describeState(state, schemas) ?? { format_version: FORMAT_VERSION });
}

/** What `state show -json` prints. Terraform's has `resource`, and OpenTofu's is a state of that one instance. */
export function instanceJson(instance: StoredInstance, schemas: SchemaLookup): string {
  const state = { ...EMPTY_STATE, instances: new Map([[formatInstance(instance.address), instance]]) };
  const [entry] = entriesOf(instance, schemas);
  return stringifyJson({ ...describeState(state, schemas), resource: entry?.json, diagnostics: [] }, 2);
}

/** Undefined for a state that holds nothing. */
export function describeState(state: State, schemas: SchemaLookup): object | undefined {
  if (state.instances.size === 0 && state.outputs.size === 0) return undefined;
  return {
    format_version: FORMAT_VERSION,
    terraform_version: TERRAFORM_VERSION,
    values: stateValuesJson(state, schemas),
    checks: checksJson(state.checks),
  };
}

export function stateValuesJson(state: State, schemas: SchemaLookup): object {
  const instances = [...state.instances.values()].sort((left, right) => compareInstances(left.address, right.address));
  return {
    outputs: mapOrNothing(state.outputs, ({ value, sensitive }) => ({
      sensitive,
      value: knownJson(value),
      type: typeToJson(value.type),
    })),
    root_module: moduleTreeJson(instances.flatMap((instance) => entriesOf(instance, schemas))),
  };
}

export function resourceNames(address: InstanceAddress, source: ProviderSource): object {
  const { mode, type, name, key } = address;
  return { mode, type, name, index: key, provider_name: formatSource(source) };
}

function entriesOf(instance: StoredInstance, schemas: SchemaLookup): ModuleEntry[] {
  const { address, current } = instance;
  const objects: (readonly [string | undefined, StoredObject])[] = sortedBy(instance.deposed, ([key]) => key);
  if (current) objects.unshift([undefined, current]);
  const isRun = address.mode === "provisioner";
  return objects.map(([deposed, object]) => ({
    module: address.module,
    list: isRun ? "runs" : "resources",
    json: {
      address: formatInstance(address),
      ...(isRun ? runJson(address, object) : resourceJson(instance, object, schemas)),
      depends_on: listOrNothing(object.dependencies),
      tainted: object.tainted || undefined,
      deposed_key: deposed,
    },
  }));
}

function resourceJson(
  { address, provider: { source } }: StoredInstance,
  object: StoredObject,
  schemas: SchemaLookup,
): object {
  const value = readStored(object, schemaFor(schemas, source, address));
  const identity = object.identity && readIdentity(object, schemas(source)?.identity(address.type));
  return {
    ...resourceNames(address, source),
    schema_version: object.schemaVersion,
    values: knownJson(value) ?? undefined,
    sensitive_values: sensitiveMask(value),
    identity_schema_version: object.identity?.version,
    identity: identity && knownJson(identity),
  };
}

/** The undo's commands and the inputs' fingerprints are internal, and stay out. */
function runJson(address: InstanceAddress, object: StoredObject): object {
  const { type, status, id, output, sensitive, host, files, ...record } = decodeRun(object, address);
  return {
    type,
    name: address.name,
    index: address.key,
    status,
    object: record.object,
    host: host?.host || undefined,
    values: { id, output: sortedMap(output) },
    sensitive_values: { output: sensitive || {} },
    files: listOrNothing(files.map(({ path, sha256, mode, owner }) => ({ path, sha256, mode, owner }))),
  };
}
