import { formatKey } from "../../addresses/address.ts";
import {
  formatProviderConfig,
  type ProviderConfigAddress,
  type ProviderSource,
  providerId,
} from "../../addresses/provider.ts";
import { type ProviderNode, type ReferenceGraph, usedProviders } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import type { ModuleTree } from "../../config/model.ts";
import { DiagnosticError, type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { decodeBody } from "../../schema/decode.ts";
import type { BlockSchema } from "../../schema/schema.ts";
import type { State } from "../../state/model.ts";
import type { Body } from "../../syntax/tree.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { expand } from "../evaluate/expansion.ts";
import { memo } from "../model/maps.ts";
import { allModules } from "../model/module-paths.ts";
import type { Provider, ProviderCatalog, ProviderSchema } from "../ports/provider.ts";
import { reportProblems } from "./subject.ts";

const NO_BODY: Body = {
  syntax: "native",
  attributes: [],
  blocks: [],
  range: { file: { name: "<no provider block>", text: "" }, start: 0, end: 0 },
};

/** The providers of one plan or apply. Each is started and configured when first needed. */
export class ProviderPool {
  private readonly schemas = new Map<string, ProviderSchema>();
  private readonly spellings = new Map<string, ProviderSource>();
  private readonly plain = new Map<string, Promise<Provider>>();
  private readonly configuredByAddress = new Map<string, Promise<Provider | undefined>>();
  private readonly running = new Set<Provider>();

  constructor(
    private readonly catalog: ProviderCatalog,
    private readonly graph: ReferenceGraph,
    private readonly diagnostics: Diagnostics,
  ) {}

  async loadSchemas(root: ModuleTree, state: State, startAhead: boolean): Promise<void> {
    for (const { provider } of state.instances.values())
      this.spellings.set(providerId(provider.source), provider.source);
    for (const tree of allModules(root)) {
      for (const { source } of tree.module.requirements.values()) {
        memo(this.spellings, providerId(source), () => this.catalog.locked(source) ?? source);
      }
    }
    if (startAhead) this.startUsed();
    const load = async ([id, source]: [string, ProviderSource]): Promise<void> => {
      try {
        this.schemas.set(id, await this.catalog.schema(source));
      } catch (cause) {
        if (!(cause instanceof DiagnosticError)) throw cause;
        this.diagnostics.push(...cause.diagnostics);
      }
    };
    await Promise.all(Array.from(this.spellings, load));
  }

  schema(source: ProviderSource): ProviderSchema | undefined {
    return this.schemas.get(providerId(source));
  }

  /** With the registry host that the state has, or else the lock file. */
  spelled(address: ProviderConfigAddress): ProviderConfigAddress {
    return { ...address, source: this.spellings.get(providerId(address.source)) ?? address.source };
  }

  /** For validation and functions. */
  unconfigured(source: ProviderSource): Promise<Provider> {
    return memo(this.plain, providerId(source), () => this.start(source));
  }

  /** Lets the catalog use those processes for the configured providers. */
  async releaseUnconfigured(): Promise<void> {
    const started = await Promise.all(this.plain.values());
    this.plain.clear();
    for (const provider of started) this.running.delete(provider);
    await Promise.all(started.map((provider) => provider.close()));
  }

  /** Undefined after an error, which is reported once. */
  configured(address: ProviderConfigAddress, evaluator: Evaluator): Promise<Provider | undefined> {
    const substitute = evaluator.context.substitutes?.provider(address);
    if (substitute) return Promise.resolve(substitute);
    const key = providerKey(address) + formatKey(address.key);
    return memo(this.configuredByAddress, key, () => this.configure(address, evaluator));
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.running, (provider) => provider.stop()));
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.running, (provider) => provider.close()));
    this.running.clear();
  }

  /** Each configuration that a block uses will need a process of its own. */
  private startUsed(): void {
    const used = [...usedProviders(this.graph.nodes)].flatMap((node) =>
      node?.kind === "provider" ? providerId(node.address.source) : [],
    );
    for (const [id, source] of this.spellings) {
      const count = used.filter((each) => each === id).length;
      if (count > 0) this.catalog.startAhead?.(source, count);
    }
  }

  private async start(source: ProviderSource): Promise<Provider> {
    const provider = await this.catalog.start(source);
    this.running.add(provider);
    return provider;
  }

  private async configure(address: ProviderConfigAddress, evaluator: Evaluator): Promise<Provider | undefined> {
    const node = this.graph.providers.get(providerKey(address));
    const name = formatProviderConfig(address) + formatKey(address.key);
    const absent = (diagnostics: Diagnostics): undefined => {
      const detail = `The state holds objects that were made with ${name}, which is no longer configured. Put its block back until they are destroyed.`;
      diagnostics.push(error("Provider configuration not present", detail));
    };
    if (!node && (address.alias !== undefined || address.module.length > 0)) return absent(this.diagnostics);
    const provider = await this.start(address.source);
    const config = await evaluator.run(this.diagnostics, (diagnostics) => {
      const module = (node && evaluator.instancesOf(node.tree)[0]) ?? evaluator.root;
      const forEach = node?.config?.forEach;
      const repetition = forEach && ({ kind: "for_each", expression: forEach } as const);
      const member = expand(repetition, module.scope(), diagnostics).members.get(address.key);
      if (!member) return absent(diagnostics);
      return decodeProviderConfig(node, provider.schema.provider, module.scope({ member }), diagnostics);
    });
    if (!config) return undefined;
    evaluator.noteSecrets(config);
    const place = { body: node?.config?.body, range: node?.range, address: name };
    const plain = unmarkDeep(config);
    if (reportProblems((await provider.validateConfig(plain)).problems, place, this.diagnostics, "provider-failure"))
      return undefined;
    const { problems } = await provider.configure(plain);
    return reportProblems(problems, place, this.diagnostics, "provider-failure") ? undefined : provider;
  }
}

export function decodeProviderConfig(
  node: ProviderNode | undefined,
  schema: BlockSchema,
  scope: Scope,
  diagnostics: Diagnostics,
): Value {
  const own: Diagnostics = [];
  const value = decodeBody(node?.config?.body ?? NO_BODY, schema, scope, own);
  for (const found of own) {
    const remedy = ` Add a block for ${node?.label ?? "the provider"}.`;
    diagnostics.push(node?.config ? found : { ...found, range: undefined, detail: found.detail + remedy });
  }
  return value;
}
