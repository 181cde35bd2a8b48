import { formatKey, formatName } from "../../addresses/address.ts";
import { aliasedName } from "../../config/decode/provider.ts";
import type {
  ActionConfig,
  BlockConfig,
  Configuration,
  Module,
  ModuleCall,
  ModuleTree,
  OutputConfig,
  Reference,
  Repetition,
  ResourceConfig,
  VariableConfig,
} from "../../config/model.ts";
import { schemaForBody } from "../../schema/later-block.ts";
import { typeToJson } from "../../values/json-codec.ts";
import type { SchemaLookup } from "../object-diff.ts";
import { listOrNothing, mapOrNothing, sortedBy } from "./collections.ts";
import { expressionJson, expressionsOf } from "./expressions.ts";
import { providerConfigs, providerKey } from "./provider-configs.ts";
import { nestedProvisioner, runProvisioners } from "./provisioners.ts";
import { knownJson } from "./values.ts";

/** The `configuration` of a JSON plan: what is written, before anything is expanded or evaluated. */
export function configurationJson({ root }: Pick<Configuration, "root">, schemas: SchemaLookup): object {
  return {
    provider_config: mapOrNothing(providerConfigs(root, schemas), (json) => json),
    root_module: moduleJson(root, schemas),
  };
}

/** One module without those that it calls. With no schemas to tell arguments from blocks, it has no expressions. */
export function loneModuleJson(module: Module): unknown {
  const root = { path: [], module, parent: undefined, call: undefined, children: new Map() };
  return withoutExpressions(configurationJson({ root }, () => undefined));
}

const NEEDS_SCHEMA = /^(schema_version|expressions?|\w+_expression)$/;

/** Names that users choose are the keys of maps, and so are never taken for one of these. */
function withoutExpressions(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(withoutExpressions);
  if (json instanceof Map) return new Map(Array.from(json, ([key, item]) => [key, withoutExpressions(item)]));
  if (typeof json !== "object" || json === null || Object.getPrototypeOf(json) !== Object.prototype) return json;
  const kept = Object.entries(json).filter(([key]) => !NEEDS_SCHEMA.test(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutExpressions(item)]));
}

function moduleJson(tree: ModuleTree, schemas: SchemaLookup): object {
  const { module } = tree;
  const blocks = sortedBy(module.blocks.values(), formatName);
  const inMode = (mode: BlockConfig["mode"]): object[] =>
    blocks.filter((block) => block.mode === mode).map((block) => blockJson(tree, block, schemas));
  return {
    outputs: mapOrNothing(module.outputs, outputJson),
    resources: listOrNothing([...inMode("managed"), ...inMode("data"), ...inMode("ephemeral")]),
    module_calls: mapOrNothing(module.calls, (call) => callJson(call, tree.children.get(call.name), schemas)),
    variables: mapOrNothing(module.variables, variableJson),
    actions: listOrNothing(sortedBy(module.actions.values(), formatName).map((each) => actionJson(tree, each))),
    runs: listOrNothing(inMode("provisioner")),
    verifications: listOrNothing(inMode("verify")),
  };
}

function blockJson(tree: ModuleTree, block: BlockConfig, schemas: SchemaLookup): object {
  const own =
    block.mode === "provisioner" || block.mode === "verify"
      ? {
          type: block.mode === "provisioner" ? block.provisionerType : undefined,
          name: block.name,
          when: block.mode === "provisioner" && block.when !== "create" ? block.when : undefined,
          provisioners: listOrNothing(runProvisioners(block, tree.module)),
          expressions: expressionsOf(block.body, undefined),
          on_expression: block.on && expressionJson(block.on),
        }
      : resourceJson(tree, block, schemas);
  return {
    address: formatName(block),
    ...own,
    ...repetitionJson(block.repetition),
    depends_on: dependsOnJson(block.dependsOn),
  };
}

function resourceJson(tree: ModuleTree, { mode, type, name, ...block }: ResourceConfig, schemas: SchemaLookup): object {
  const { provider } = block;
  const source = tree.module.requirements.get(provider.name)?.source;
  const schema = schemaForBody(source && schemas(source)?.resource(mode, type), block.body);
  const local = provider.alias === undefined ? provider.name : `${provider.name}.${provider.alias}`;
  return {
    mode,
    type,
    name,
    provider_config_key: providerKey(tree, local),
    provisioners: listOrNothing(block.provisioners.map((each) => nestedProvisioner(each, block.connection))),
    expressions: expressionsOf(block.body, schema?.block),
    schema_version: schema?.version ?? 0,
  };
}

function actionJson(tree: ModuleTree, action: ActionConfig): object {
  const { type, name, provider, repetition } = action;
  const key = providerKey(tree, aliasedName(provider));
  return { address: formatName(action), type, name, provider_config_key: key, ...repetitionJson(repetition) };
}

function callJson(call: ModuleCall, child: ModuleTree | undefined, schemas: SchemaLookup): object {
  return {
    source: call.source,
    expressions: mapOrNothing(call.inputs, expressionJson),
    ...repetitionJson(call.repetition),
    module: child && moduleJson(child, schemas),
    version_constraint: call.version,
    depends_on: dependsOnJson(call.dependsOn),
  };
}

function outputJson(output: OutputConfig): object {
  return {
    sensitive: output.sensitive || undefined,
    ephemeral: output.ephemeral || undefined,
    deprecated: output.deprecated,
    expression: expressionJson(output.expression),
    depends_on: dependsOnJson(output.dependsOn),
    description: output.description || undefined,
  };
}

function variableJson(variable: VariableConfig): object {
  const { type } = variable.constraint;
  return {
    type: type.kind === "dynamic" ? undefined : typeToJson(type),
    default: variable.default && knownJson(variable.default),
    description: variable.description || undefined,
    required: variable.default ? undefined : true,
    sensitive: variable.sensitive || undefined,
    ephemeral: variable.ephemeral || undefined,
    deprecated: variable.deprecated,
  };
}

function repetitionJson(repetition: Repetition | undefined): object {
  if (!repetition || repetition.kind === "enabled") return {};
  const json = expressionJson(repetition.expression);
  return Object.values(json).some((part) => part !== undefined) ? { [`${repetition.kind}_expression`]: json } : {};
}

function dependsOnJson(references: readonly Reference[]): readonly string[] | undefined {
  return listOrNothing(references.map(referenceText));
}

function referenceText(reference: Reference): string {
  if (reference.kind !== "block" && reference.kind !== "module") {
    return `${reference.kind === "variable" ? "var" : reference.kind}.${reference.name}`;
  }
  const key = reference.key?.kind === "literal" ? formatKey(reference.key.key) : "";
  if (reference.kind === "block") return formatName(reference.block) + key;
  return `module.${reference.name}${key}${reference.output === undefined ? "" : `.${reference.output}`}`;
}
