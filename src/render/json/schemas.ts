import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import type { ProviderFunction, ProviderSchema, SchemaMode } from "../../engine/ports/provider.ts";
import type { Parameter } from "../../language/function.ts";
import type { AttributeSchema, BlockSchema, IdentitySchema } from "../../schema/schema.ts";
import { stringifyJson } from "../../values/json.ts";
import { typeToJson } from "../../values/json-codec.ts";
import { listOrNothing, mapOrNothing } from "./collections.ts";

/** What `providers schema -json` prints. */
export function schemasJson(providers: Iterable<readonly [ProviderSource, ProviderSchema]>): string {
  return stringifyJson({ format_version: "1.0", provider_schemas: providerSchemasJson(providers) });
}

export function providerSchemasJson(
  providers: Iterable<readonly [ProviderSource, ProviderSchema]>,
): object | undefined {
  const bySource = new Map(Array.from(providers, ([source, schema]) => [formatSource(source), schema]));
  return mapOrNothing(bySource, providerJson);
}

function providerJson(schema: ProviderSchema): object {
  const resources = (mode: SchemaMode): object | undefined =>
    described(
      schema.types(mode),
      (type) => schema.resource(mode, type),
      ({ version, block, laterBlock }) => ({ version, block: blockJson(laterBlock?.schema.block ?? block) }),
    );
  return {
    provider: { version: 0, block: blockJson(schema.provider) },
    resource_schemas: resources("managed"),
    data_source_schemas: resources("data"),
    ephemeral_resource_schemas: resources("ephemeral"),
    action_schemas: described(
      schema.types("action"),
      (type) => schema.resource("action", type),
      ({ block }) => ({ block: blockJson(block) }),
    ),
    functions: described(schema.functionNames(), (name) => schema.function(name), functionJson),
    resource_identity_schemas: described(schema.types("managed"), (type) => schema.identity(type), identityJson),
  };
}

function described<T>(
  names: readonly string[],
  find: (name: string) => T | undefined,
  describe: (found: T) => object,
): object | undefined {
  const entries = names.flatMap((name) => {
    const found = find(name);
    return found === undefined ? [] : [[name, found] as const];
  });
  return mapOrNothing(entries, describe);
}

function blockJson(block: BlockSchema): object {
  return {
    attributes: mapOrNothing(block.attributes, attributeJson),
    block_types: mapOrNothing(block.blocks, (nested) => ({
      nesting_mode: nested.nesting,
      block: blockJson(nested.block),
      min_items: nested.minItems || undefined,
      max_items: nested.maxItems || undefined,
    })),
    ...documentation(block),
    computed: block.computed || undefined,
  };
}

function attributeJson(attribute: AttributeSchema): object {
  const { nested } = attribute;
  return {
    type: nested ? undefined : typeToJson(attribute.type),
    nested_type: nested && { attributes: mapOrNothing(nested.attributes, attributeJson), nesting_mode: nested.nesting },
    ...documentation(attribute),
    required: attribute.required || undefined,
    optional: attribute.optional || undefined,
    computed: attribute.computed || undefined,
    sensitive: attribute.sensitive || undefined,
    write_only: attribute.writeOnly || undefined,
  };
}

function documentation({ description, markdown, deprecated }: BlockSchema | AttributeSchema): object {
  return {
    description: description || undefined,
    description_kind: markdown ? "markdown" : "plain",
    deprecated: deprecated || undefined,
  };
}

function identityJson({ version, attributes }: IdentitySchema): object {
  return {
    version,
    attributes: mapOrNothing(attributes, (attribute) => ({
      type: typeToJson(attribute.type),
      description: attribute.description || undefined,
      required_for_import: attribute.required || undefined,
      optional_for_import: attribute.optional || undefined,
    })),
  };
}

export function functionJson({ returns, parameters, variadic, ...prose }: ProviderFunction): object {
  return {
    description: prose.description || undefined,
    summary: prose.summary || undefined,
    deprecation_message: prose.deprecation || undefined,
    return_type: typeToJson(returns),
    parameters: listOrNothing(parameters.map(parameterJson)),
    variadic_parameter: variadic && parameterJson(variadic),
  };
}

function parameterJson({ name, description, allowNull, type }: Parameter): object {
  return { name, description: description || undefined, is_nullable: allowNull || undefined, type: typeToJson(type) };
}
