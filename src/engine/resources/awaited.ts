import { formatModule, type InstanceAddress } from "../../addresses/address.ts";
import type { BlockNode, Edge } from "../../config/graph/model.ts";
import { blocksBehind } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { isTunnel } from "../../config/tunnel.ts";
import type { Orphan } from "../dependencies/orphans.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { memo } from "../model/maps.ts";

/** The changes, by block. */
type Pending = ReadonlyMap<
  string,
  readonly { readonly address: InstanceAddress; readonly deposed?: string | undefined }[]
>;

const answers = new WeakMap<BlockInstance, boolean>();

/** Whether a change is pending in a resource that a data source names directly, or in anything behind a `depends_on`. */
export function awaitsChange(
  { draft, orphans }: Planning,
  pending: Pending,
  block: BlockInstance,
  config: ResourceConfig,
): boolean {
  return memo(answers, block, () => {
    const { node, module } = block;
    const conditional = config.preconditions.length + config.postconditions.length > 0;
    const { named, deep } = conditional ? { named: [], deep: node.edges } : awaitedEdges(node);
    // Nothing reads a deposed object.
    const changes = ({ config: { mode }, label, tree }: BlockNode): boolean | undefined =>
      mode !== "data" &&
      pending
        .get(label)
        ?.some(
          ({ address, deposed }) =>
            deposed === undefined && (tree !== node.tree || formatModule(address.module) === module.id),
        );
    // The end of a resource whose block is gone is planned last, so it is not pending yet.
    const ends = ({ id, address }: Orphan): boolean =>
      address.mode === "managed" && draft.instances.get(id)?.current !== undefined;
    return [...named, ...blocksBehind(deep)].some(changes) || deep.some(({ to }) => orphans.behind(to).some(ends));
  });
}

/** A block that it names stands for itself alone. A module, and all that its own module's call names, stand for all behind them. */
function awaitedEdges(node: BlockNode): { readonly named: readonly BlockNode[]; readonly deep: readonly Edge[] } {
  // A tunnel can go through a machine that is being updated, so only its `depends_on` counts here.
  const isNamedResource = ({ role, to }: Edge): boolean =>
    role === "value" && to.kind === "block" && to.config.mode === "managed" && !isTunnel(node.config);
  const own = node.edges.filter((edge) => edge.role === "order" || isNamedResource(edge));
  const deep = own.filter(({ to }) => to.kind !== "block" || to.config.mode === "verify");
  const enclosing = (from: readonly Edge[]): Edge | undefined =>
    from.find(({ role, to }) => role === "structure" && to.kind === "expand");
  for (let call = enclosing(node.edges); call; call = enclosing(call.to.edges)) {
    deep.push(...call.to.edges.filter((edge) => edge.role === "order"));
  }
  return { named: own.flatMap(({ to }) => (to.kind === "block" ? [to] : [])), deep };
}
