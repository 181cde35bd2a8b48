import { compareText } from "../../addresses/text-order.ts";
import type { ProviderFunction, ProviderProblem, ProviderSchema } from "../../engine/ports/provider.ts";
import type { Parameter } from "../../language/function.ts";
import { attributesType } from "../../schema/implied-type.ts";
import type {
  AttributeSchema,
  BlockSchema,
  IdentitySchema,
  NestedBlockSchema,
  ResourceSchema,
} from "../../schema/schema.ts";
import { parseJson } from "../../values/json.ts";
import { jsonToType } from "../../values/json-codec.ts";
import { sortedMap, type Type } from "../../values/type.ts";
import type { Decoded } from "./codec.ts";
import { unpackProblem } from "./conversion.ts";
import type { ProtocolVersion } from "./messages.ts";
import {
  ActionSchema,
  Attribute5,
  Attribute6,
  Block,
  type FunctionParameter,
  FunctionSignature,
  IdentitySchemaResponse,
  IdentityShape,
  MARKDOWN,
  NESTINGS,
  Schema,
  SchemaResponse,
} from "./schema-messages.ts";

/** A plugin's two answers about its schema, as they came. */
export interface RawSchema {
  readonly version: ProtocolVersion;
  readonly schemas: Uint8Array;
  readonly identities: Uint8Array;
}

export interface PluginSchema extends ProviderSchema {
  /** Whether a process works without having been asked for the schema. */
  readonly reusable: boolean;
  readonly problems: readonly ProviderProblem[];
}

/** Finds where each type's bytes are, and no more: a large provider has thousands and a run uses a few. */
export function indexSchema({ version, schemas, identities }: RawSchema): PluginSchema {
  const response = SchemaResponse.decode(schemas);
  const identityResponse = IdentitySchemaResponse.decode(identities);
  const resource = (bytes: Uint8Array): ResourceSchema => decodeResource(bytes, version);
  const modes = {
    managed: lazyTable(response.managed, resource),
    data: lazyTable(response.data, resource),
    ephemeral: lazyTable(response.ephemeral, resource),
    action: lazyTable(response.actions, (bytes) => resource(ActionSchema.decode(bytes).schema)),
  };
  const functions = lazyTable(response.functions, decodeFunction);
  return {
    provider: resource(response.provider).block,
    providerMeta: response.providerMeta && resource(response.providerMeta).block,
    plansDestroy: response.capabilities.planDestroy,
    generatesConfig: response.capabilities.generateConfig,
    reusable: response.capabilities.schemaOptional,
    problems: [...response.problems, ...identityResponse.problems].map(unpackProblem),
    resource: (mode, type) => modes[mode].get(type),
    types: (mode) => modes[mode].names(),
    identity: lazyTable(identityResponse.identities, decodeIdentity).get,
    function: functions.get,
    functionNames: functions.names,
  };
}

function lazyTable<T>(
  entries: readonly { key: string; value: Uint8Array }[],
  decode: (bytes: Uint8Array) => T,
): { get(name: string): T | undefined; names(): string[] } {
  const raw = new Map(entries.map(({ key, value }) => [key, value]));
  const decoded = new Map<string, T>();
  return {
    get(name) {
      const bytes = raw.get(name);
      if (bytes && !decoded.has(name)) decoded.set(name, decode(bytes));
      return decoded.get(name);
    },
    names: () => [...raw.keys()].sort(compareText),
  };
}

const typesByText = new Map<string, Type>();

function decodeType(text: string): Type {
  let type = typesByText.get(text);
  if (!type) {
    type = jsonToType(parseJson(text));
    typesByText.set(text, type);
  }
  return type;
}

function decodeResource(bytes: Uint8Array, version: ProtocolVersion): ResourceSchema {
  const schema = Schema.decode(bytes);
  return { version: schema.version, block: decodeBlock(schema.block, version) };
}

function decodeBlock(bytes: Uint8Array, version: ProtocolVersion): BlockSchema {
  const { attributes, blocks, description, descriptionKind, deprecated, computed } = Block.decode(bytes);
  const nested = blocks.map(({ name, block, nesting, minItems, maxItems }): [string, NestedBlockSchema] => [
    name,
    { nesting: NESTINGS[nesting] ?? "single", block: decodeBlock(block, version), minItems, maxItems },
  ]);
  return {
    attributes: decodeAttributes(attributes, version),
    blocks: sortedMap(nested),
    computed,
    deprecated,
    description,
    markdown: descriptionKind === MARKDOWN,
  };
}

function decodeAttributes(list: readonly Uint8Array[], version: ProtocolVersion): Map<string, AttributeSchema> {
  return sortedMap(list.map((bytes) => decodeAttribute(bytes, version)));
}

function decodeAttribute(bytes: Uint8Array, version: ProtocolVersion): [string, AttributeSchema] {
  const { name, type, nestedType, descriptionKind, ...facts } =
    version === 6 ? Attribute6.decode(bytes) : { ...Attribute5.decode(bytes), nestedType: undefined };
  const markdown = descriptionKind === MARKDOWN;
  if (!nestedType) return [name, { ...facts, markdown, type: decodeType(type) }];
  const nesting = NESTINGS[nestedType.nesting] ?? "single";
  const attributes = decodeAttributes(nestedType.attributes, version);
  const element = attributesType(attributes);
  const implied: Type = nesting === "single" || nesting === "group" ? element : { kind: nesting, element };
  return [name, { ...facts, markdown, type: implied, nested: { nesting, attributes } }];
}

function decodeIdentity(bytes: Uint8Array): IdentitySchema {
  const { version, attributes } = IdentityShape.decode(bytes);
  return {
    version,
    attributes: sortedMap(attributes.map(({ name, type, ...facts }) => [name, { ...facts, type: decodeType(type) }])),
  };
}

function decodeFunction(bytes: Uint8Array): ProviderFunction {
  const { parameters, variadic, returns, ...prose } = FunctionSignature.decode(bytes);
  return {
    ...prose,
    parameters: parameters.map(decodeParameter),
    variadic: variadic && decodeParameter(variadic),
    returns: decodeType(returns.type),
  };
}

function decodeParameter({ type, ...facts }: Decoded<typeof FunctionParameter>): Parameter {
  return { ...facts, type: decodeType(type), allowDynamic: facts.allowNull };
}
