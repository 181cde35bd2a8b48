import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { BlockNode, ProviderNode } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { error } from "../../diagnostics/diagnostic.ts";
import type { Planning } from "../dependencies/planning.ts";
import { isClosedTunnel, unknownPart } from "./unknown-providers.ts";

/**
 * A destroy and a refresh have one round, and go by the outputs on record. Where a run has none, or a tunnel has no
 * host, a provider that reads it is never configured: it might turn to a default account.
 */
export class UnreachableProviders {
  private readonly providers = new Set<ProviderNode | undefined>();

  constructor(private readonly planning: Planning) {}

  serves({ provider }: BlockNode): boolean {
    return this.providers.has(provider?.node);
  }

  /** False, with an error, if the provider is out of reach and has objects. */
  async check(node: ProviderNode): Promise<boolean> {
    const { planning } = this;
    const { draft, evaluator, options, selection, session } = planning;
    if (options.mode === "normal") return true;
    const isMissing = (block: BlockNode): boolean =>
      block.config.mode === "provisioner"
        ? evaluator.blocksOf(block).some((each) => !each.whole().whollyKnown)
        : isClosedTunnel(planning, block);
    const sources = [...upstreamBlocks(node)].filter(({ config }) =>
      ["provisioner", "ephemeral"].includes(config.mode),
    );
    const missing = await evaluator.run([], () =>
      sources.length > 0 && unknownPart(planning, node) ? sources.find(isMissing) : undefined,
    );
    if (!missing) return true;
    this.providers.add(node);
    const object = [...draft.instances.values()].find(
      ({ address, provider }) =>
        address.mode === "managed" &&
        providerKey(provider) === providerKey(node.address) &&
        selection.includes(address, session.graph.blocks.get(formatStatic(address))),
    );
    if (!object) return true;
    const lack = missing.config.mode === "provisioner" ? "has no outputs on record" : "cannot be opened";
    const detail =
      `It reads ${missing.label}, which ${lack}, so objects such as ${formatInstance(object.address)} are out of reach. ` +
      'Apply first to bring that back. If they went with their cluster, forget them with "stemform state rm".';
    session.diagnostics.push(error(`${node.label} cannot be configured`, detail, node.range));
    return false;
  }
}
