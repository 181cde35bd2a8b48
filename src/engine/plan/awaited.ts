import { formatModule, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode, Edge } from "../../config/graph/model.ts";
import { blocksBehind, upstreamBlocks } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { memo } from "../maps.ts";

/** The instances that change, by block. */
type Pending = ReadonlyMap<string, readonly { readonly address: InstanceAddress }[]>;

const answers = new WeakMap<BlockInstance, boolean>();

/** Whether a change is pending in a resource that a data source names directly, or in anything behind a `depends_on`. */
export function awaitsChange(pending: Pending, block: BlockInstance, config: ResourceConfig): boolean {
  return memo(answers, block, () => {
    const { node, module } = block;
    const conditional = config.preconditions.length + config.postconditions.length > 0;
    const awaited = conditional ? upstreamBlocks(node) : directlyAwaited(node);
    return [...awaited].some(
      (other) =>
        other.config.mode !== "data" &&
        pending
          .get(other.label)
          ?.some(({ address }) => other.tree !== node.tree || formatModule(address.module) === module.id),
    );
  });
}

function directlyAwaited(node: BlockNode): Set<BlockNode> {
  const edges: Edge[] = node.edges.filter(
    ({ role, to }) => role === "order" || (role === "value" && to.kind === "block" && to.config.mode === "managed"),
  );
  const enclosing = (from: readonly Edge[]): Edge | undefined =>
    from.find(({ role, to }) => role === "structure" && to.kind === "expand");
  for (let call = enclosing(node.edges); call; call = enclosing(call.to.edges)) {
    edges.push(...call.to.edges.filter((edge) => edge.role === "order"));
  }
  const named = (edge: Edge): boolean => edge.to.kind === "block" && edge.to.config.mode !== "verify";
  const awaited = blocksBehind(edges.filter((edge) => !named(edge)));
  for (const { to } of edges) if (to.kind === "block") awaited.add(to);
  return awaited;
}
