import type { BlockNode, ProviderNode } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { allImports } from "../../config/imports.ts";
import { isTunnel } from "../../config/tunnel.ts";
import type { Planning } from "../dependencies/planning.ts";
import { expand, type Member } from "../evaluate/expansion.ts";
import { decodeProviderConfig } from "../providers/pool.ts";
import { type Awaited, awaitedValues, isDeferring, isUnopened } from "./awaited.ts";

/**
 * Defers a provider that must not even be tried with an unknown configuration. Any other is tried, as Terraform
 * does, and deferred only if it fails.
 */
export async function deferUnknownProvider(planning: Planning, node: ProviderNode): Promise<void> {
  const { deferrals, draft, evaluator } = planning;
  const unknown = await unknownConfiguration(planning, node);
  if (!unknown) return;
  const upstream = [...upstreamBlocks(node)];
  const isDueRun = ({ config, label }: BlockNode): boolean =>
    config.mode === "provisioner" && unknown.needs.has(label) && draft.pending.has(label);
  const waits =
    unknown.inKeys ||
    (await evaluator.attempt(() => upstream.some((block) => isClosedTunnel(planning, block)))) ||
    (upstream.some(isDueRun) && readsWhilePlanning(planning, node));
  const { waitsFor, needs } = unknown;
  if (waits) deferrals.defer(node, { kind: "provider", subject: node.label, waitsFor, needs });
}

export function isClosedTunnel(planning: Planning, node: BlockNode): boolean {
  return isTunnel(node.config) && isUnopened(planning, node);
}

/** What a provider's configuration waits for. Undefined if it is known, or if this round would not make it so. */
export async function unknownConfiguration(
  planning: Planning,
  node: ProviderNode,
): Promise<(Awaited & { readonly inKeys: boolean }) | undefined> {
  if (!isDeferring(planning)) return undefined;
  return planning.evaluator.run([], () => {
    const awaited = awaitedValues(planning, node.edges);
    const part = awaited && unknownPart(planning, node);
    return part && { ...awaited, inKeys: part === "keys" };
  });
}

/** Call it inside `Evaluator.run`. */
export function unknownPart({ evaluator, subjects }: Planning, node: ProviderNode): "keys" | "arguments" | undefined {
  const schema = subjects.configurationSchema(node.address);
  const [module] = evaluator.instancesOf(node.tree);
  if (!schema || !module) return undefined;
  const expression = node.config?.forEach;
  const { shape, members } = expand(expression && { kind: "for_each", expression }, module.scope(), []);
  if (shape === "unknown") return "keys";
  const isKnown = (member: Member): boolean =>
    decodeProviderConfig(node, schema, module.scope({ member }), []).whollyKnown;
  return [...members.values()].every(isKnown) ? undefined : "arguments";
}

/** With parts of its configuration missing, a provider may refresh, read or import from a default account. */
function readsWhilePlanning({ draft, session }: Planning, node: ProviderNode): boolean {
  const key = providerKey(node.address);
  const imported = new Set(allImports(session.context.configuration.root).map(({ label }) => label));
  return (
    [...draft.instances.values()].some(({ provider }) => providerKey(provider) === key) ||
    [...session.graph.blocks.values()].some(
      ({ config, label, provider }) =>
        provider?.node === node && (config.mode !== "managed" || imported.has(label) || draft.storedByBlock.has(label)),
    )
  );
}
