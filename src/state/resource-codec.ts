import {
  type BlockAddress,
  formatBlock,
  formatInstance,
  formatKey,
  formatModule,
  type InstanceKey,
  instanceOf,
} from "../addresses/address.ts";
import { formatProviderConfig, type ProviderConfigAddress } from "../addresses/provider.ts";
import { compareText } from "../addresses/text-order.ts";
import { parseModulePath, parseProviderConfigAddress } from "../syntax/addresses.ts";
import { type Json, stringifyJson } from "../values/json.ts";
import { Fields, ShapeError } from "./fields.ts";
import { unknownMembers } from "./json-layout.ts";
import { NO_DEPOSED, type StoredInstance, type StoredObject } from "./model.ts";
import { objectMembers, readObject } from "./object-codec.ts";
import { shownName, storedName } from "./run-names.ts";

// "each" is from Terraform 0.12. It follows from the keys, and today's tools drop it.
const RESOURCE_KEYS = new Set(["module", "mode", "type", "name", "each", "provider", "instances"]);

const providersByText = new Map<string, ProviderConfigAddress>();

/** Adds the instances of one entry of `resources`. */
export function readResource(json: Json, instances: Map<string, StoredInstance>): void {
  const resource = new Fields(json, "a resource");
  const block = readBlock(resource);
  const unknownKeys = resource.others(RESOURCE_KEYS);
  const what = `an instance of ${formatBlock(block)}`;
  for (const item of resource.list("instances")) {
    const fields = new Fields(item, what);
    const address = instanceOf(block, readKey(fields));
    const id = formatInstance(address);
    const object = readObject(fields, id);
    const deposedKey = fields.text("deposed");
    const earlier = instances.get(id);
    if (deposedKey === "" ? earlier?.current : earlier?.deposed.has(deposedKey)) {
      throw new ShapeError(`${id} is listed twice`);
    }
    const deposed = earlier?.deposed ?? NO_DEPOSED;
    instances.set(id, {
      address,
      provider: readProvider(fields.text("provider") || resource.text("provider"), id),
      current: deposedKey === "" ? object : earlier?.current,
      deposed: deposedKey === "" ? deposed : new Map([...deposed, [deposedKey, object]]),
      unknownKeys,
    });
  }
}

function readBlock(resource: Fields): BlockAddress {
  const moduleText = resource.text("module");
  const module = moduleText === "" ? [] : (parseModulePath(moduleText) ?? resource.wrong("module", "an address"));
  const mode = resource.oneOf("mode", ["managed", "data"]);
  return { module, ...shownName({ mode, type: resource.name("type"), name: resource.name("name") }) };
}

function readKey(fields: Fields): InstanceKey {
  const key = fields.raw("index_key");
  return key === undefined || typeof key === "string" ? key : fields.count("index_key");
}

function readProvider(text: string, address: string): ProviderConfigAddress {
  const provider = providersByText.get(text) ?? parseProviderConfigAddress(text) ?? legacyProvider(text);
  if (!provider) throw new ShapeError(`the provider of ${address}, ${JSON.stringify(text)}, is not an address`);
  providersByText.set(text, provider);
  return provider;
}

/** Terraform 0.12 wrote `provider.aws.west`, which its successors read as being in the namespace "-". */
function legacyProvider(text: string): ProviderConfigAddress | undefined {
  const [, modules, type, alias = ""] = /^((?:module\.[\w-]+\.)*)provider\.([\w-]+)(\.[\w-]+)?$/.exec(text) ?? [];
  if (type === undefined) return undefined;
  const source = type === "terraform" ? "terraform.io/builtin/terraform" : `registry.terraform.io/-/${type}`;
  return parseProviderConfigAddress(`${modules}provider["${source}"]${alias}`);
}

const providerTexts = new WeakMap<ProviderConfigAddress, string>();

/** The journal names the provider of each instance, and many instances share one. */
function providerJson(provider: ProviderConfigAddress): string {
  const text = providerTexts.get(provider) ?? stringifyJson(formatProviderConfig(provider));
  providerTexts.set(provider, text);
  return text;
}

/** The members of the instance's resource entry that come before `instances`, compact and without braces. */
export function resourceMembers({ address, provider, unknownKeys }: StoredInstance): string {
  const { mode, type, name } = storedName(address);
  let text = address.module.length > 0 ? `"module":${stringifyJson(formatModule(address.module))},` : "";
  text += `"mode":"${mode}","type":${stringifyJson(type)},"name":${stringifyJson(name)}`;
  if (provider.key === undefined) text += `,"provider":${providerJson(provider)}`;
  return text + unknownMembers(unknownKeys);
}

/** Its entries of `instances`, compact: the current object, then the deposed ones. */
export function objectEntries(instance: StoredInstance): string {
  if (instance.deposed.size === 0) return instance.current ? objectEntry(instance, instance.current, undefined) : "";
  const entries = [...instance.deposed]
    .sort(([left], [right]) => compareText(left, right))
    .map(([key, object]) => objectEntry(instance, object, key));
  if (instance.current) entries.unshift(objectEntry(instance, instance.current, undefined));
  return entries.join(",");
}

function objectEntry({ address, provider }: StoredInstance, object: StoredObject, deposed: string | undefined): string {
  let text = "{";
  if (address.key !== undefined) text += `"index_key":${stringifyJson(address.key)},`;
  if (object.tainted) text += `"status":"tainted",`;
  if (deposed !== undefined) text += `"deposed":${stringifyJson(deposed)},`;
  if (provider.key !== undefined) {
    text += `"provider":${stringifyJson(formatProviderConfig(provider) + formatKey(provider.key))},`;
  }
  return `${text}${objectMembers(object)}}`;
}

/** A compact resource entry that holds this instance alone. Equal texts mean equal instances. */
export function instanceText(instance: StoredInstance): string {
  return `{${resourceMembers(instance)},"instances":[${objectEntries(instance)}]}`;
}
