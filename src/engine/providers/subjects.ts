import { formatInstance, type InstanceAddress, type InstanceKey } from "../../addresses/address.ts";
import { formatSource, type ProviderConfigAddress } from "../../addresses/provider.ts";
import type { ActionNode, BlockNode } from "../../config/graph/model.ts";
import { localNames } from "../../config/graph/provider-binding.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { didYouMean } from "../../diagnostics/suggestion.ts";
import { evaluateAs } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import { decodeBody } from "../../schema/decode.ts";
import { schemaForBody } from "../../schema/later-block.ts";
import type { BlockSchema, ResourceSchema } from "../../schema/schema.ts";
import { unmarkDeep } from "../../values/marks.ts";
import { STRING } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import { memo } from "../model/maps.ts";
import type { ProviderSchema } from "../ports/provider.ts";
import type { ProviderPool } from "./pool.ts";
import { type Subject, schemaMode } from "./subject.ts";

const NOUNS = { managed: "resource type", data: "data source", ephemeral: "ephemeral resource", action: "action type" };

export function typeSchema(
  schema: ProviderSchema | undefined,
  { mode, type }: Pick<InstanceAddress, "mode" | "type">,
): ResourceSchema | undefined {
  return mode === "provisioner" || mode === "verify" ? undefined : schema?.resource(mode, type);
}

export function reportUnknownType(
  schema: ProviderSchema,
  provider: ProviderConfigAddress,
  { mode, type }: Pick<InstanceAddress, "mode" | "type">,
  range: Range | undefined,
  diagnostics: Diagnostics,
): undefined {
  const noun = NOUNS[schemaMode(mode)];
  const known = schema.types(schemaMode(mode));
  const detail = `${formatSource(provider.source)} has no ${noun} "${type}".${didYouMean(type, known)}`;
  diagnostics.push(error(`Invalid ${noun}`, detail, range));
}

/** Pairs instances with their configured providers. */
export class Subjects {
  private readonly addresses = new Map<BlockNode | ActionNode, ProviderConfigAddress>();

  constructor(
    private readonly pool: ProviderPool,
    private readonly evaluator: Evaluator,
    private readonly diagnostics: Diagnostics,
  ) {}

  spelled(address: ProviderConfigAddress): ProviderConfigAddress {
    return this.pool.spelled(address);
  }

  /** The schema of a provider's own block. */
  configurationSchema({ source }: ProviderConfigAddress): BlockSchema | undefined {
    return this.pool.schema(source)?.provider;
  }

  /** The provider that the configuration gives an instance. */
  providerOf(block: BlockInstance, key: InstanceKey): Promise<ProviderConfigAddress | undefined> {
    return this.providerFor(block.node, block.module, () => block.scope(block.member(key)));
  }

  /** The same for an instance of any block, given the scope of its arguments. */
  async providerFor(
    node: BlockNode | ActionNode,
    module: ModuleInstance,
    ownScope: () => Scope,
  ): Promise<ProviderConfigAddress | undefined> {
    const binding = node.provider;
    if (!binding) return undefined;
    const address = memo(this.addresses, node, () => this.spelled(binding.node.address));
    const picker = binding.key;
    if (!picker) return address;
    return this.evaluator.run(this.diagnostics, (diagnostics) => {
      const called = picker.passedTo && module.enclosing(picker.passedTo);
      const scope = called?.caller?.scope(called.key) ?? ownScope();
      const value = evaluateAs(picker.expression, STRING, scope, diagnostics);
      if (value.kind === "string" && !value.marks) return { ...address, key: value.value };
      const detail = "The key of a provider instance must be a string that is known while planning, and not sensitive.";
      diagnostics.push(error("Invalid provider instance key", detail, picker.expression.range));
      return undefined;
    });
  }

  async configured(
    block: BlockInstance,
    key: InstanceKey,
    diagnostics = this.diagnostics,
  ): Promise<Subject | undefined> {
    const provider = await this.providerOf(block, key);
    return provider && this.at(block.instance(key), provider, diagnostics, block);
  }

  /** For an instance whose provider is already settled, in a state or a plan. Its block may be gone. */
  async at(
    address: InstanceAddress,
    providerAddress: ProviderConfigAddress,
    diagnostics = this.diagnostics,
    block = this.evaluator.blockAt(address),
  ): Promise<Subject | undefined> {
    const configured = await this.pool.configured(providerAddress, this.evaluator);
    if (!configured) return undefined;
    const provider = this.evaluator.context.substitutes?.mock(address, providerAddress, configured) ?? configured;
    const config = block?.node.config;
    const schema = schemaForBody(typeSchema(provider.schema, address), config?.body);
    if (!schema) {
      reportUnknownType(provider.schema, providerAddress, address, config?.range, diagnostics);
      diagnostics.push(
        error(
          "Cannot read the state",
          `${formatInstance(address)} has a type that its provider lacks. Select a version of the provider that has it, or forget the object with "stemform state rm".`,
        ),
      );
      return undefined;
    }
    const meta = block?.module.tree.module.providerMeta.size
      ? await this.meta(block, providerAddress, provider.schema)
      : undefined;
    return { address, provider, providerAddress, schema, meta, body: config?.body, range: config?.range, diagnostics };
  }

  private async meta(
    block: BlockInstance,
    provider: ProviderConfigAddress,
    schema: ProviderSchema,
  ): Promise<Value | undefined> {
    const { module } = block;
    const body = localNames(module.tree, provider.source)
      .map((name) => module.tree.module.providerMeta.get(name))
      .find((found) => found !== undefined);
    const metaSchema = schema.providerMeta;
    if (!body || !metaSchema) return undefined;
    return this.evaluator.run(this.diagnostics, (own) => unmarkDeep(decodeBody(body, metaSchema, module.scope(), own)));
  }
}
