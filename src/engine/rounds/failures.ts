import { formatStatic } from "../../addresses/address.ts";
import type { BlockNode, Edge, Node, ProviderNode } from "../../config/graph/model.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { blocksBehind, nearestBlocks } from "../../config/graph/upstream.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { Planning } from "../dependencies/planning.ts";
import { memo } from "../model/maps.ts";
import { isDeferring, withUpstream } from "./awaited.ts";
import { unknownConfiguration } from "./unknown-providers.ts";

/** Defers what a provider has failed on, where this round's changes may be what it lacks. */
export async function deferFailures(planning: Planning): Promise<void> {
  const { deferrals, session } = planning;
  if (!isDeferring(planning)) return;
  const unknown = new Map<ProviderNode, ReturnType<typeof unknownConfiguration>>();
  for (const found of session.diagnostics) {
    if (found.severity !== "error" || (found.code !== "provider-failure" && found.code !== "unplannable")) continue;
    const { block, provider } = placeOf(planning, found);
    const message = session.secrets.mask([found.summary, found.detail].filter(Boolean).join(": "));
    const awaited = provider && (await memo(unknown, provider, () => unknownConfiguration(planning, provider)));
    if (provider && awaited) {
      const { waitsFor, needs } = awaited;
      deferrals.retract(provider, { kind: "provider", subject: provider.label, message, waitsFor, needs });
    } else if (block && found.code === "unplannable") deferUnplannable(planning, block, message);
  }
}

function placeOf(
  { draft, session: { graph } }: Planning,
  { address = "" }: Diagnostic,
): { readonly block?: BlockNode | undefined; readonly provider: ProviderNode | undefined } {
  const provider = [...graph.providers.values()].find(
    ({ label }) => address === label || address.startsWith(`${label}[`),
  );
  if (provider) return { provider };
  const instance = parseInstanceAddress(address);
  const block = instance && graph.blocks.get(formatStatic(instance));
  const stored = draft.instances.get(address)?.provider;
  return { block, provider: block?.provider?.node ?? (stored && graph.providers.get(providerKey(stored))) };
}

/**
 * For an object whose definition does not exist yet:
 *
 *   resource "kubernetes_manifest" "widget" { depends_on = [kubernetes_manifest.definition] }
 */
function deferUnplannable({ deferrals, draft }: Planning, node: BlockNode, message: string): void {
  const edges = dependsOn(node);
  const isPending = ({ label }: BlockNode): boolean => draft.pending.has(label);
  // A check has no change of its own, and stands for what it waits for.
  const named = [...nearestBlocks(edges)].flatMap((block) =>
    block.config.mode === "verify" ? [...blocksBehind(block.edges)] : block,
  );
  const waitsFor = [...new Set(named.filter(isPending).map(({ label }) => label))].sort();
  const needs = withUpstream(nearestBlocks(edges));
  if (waitsFor.length > 0)
    deferrals.retract(node, { kind: "unplannable", subject: node.label, message, waitsFor, needs });
}

/** Its own, and those of the module calls around it. */
function dependsOn({ edges }: Node): Edge[] {
  return edges.flatMap((edge) => {
    if (edge.role === "structure" && edge.to.kind === "expand") return dependsOn(edge.to);
    return edge.role === "order" ? edge : [];
  });
}
