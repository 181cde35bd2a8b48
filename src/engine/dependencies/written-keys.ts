// Outside a rollout, what a reference waits for follows from how it is written. Origins narrow that inside one.
import type { InstanceKey } from "../../addresses/address.ts";
import { type BlockNode, type Edge, isNamed } from "../../config/graph/model.ts";
import { blocksBehind, storedLabels } from "../../config/graph/upstream.ts";
import type { Member } from "../evaluate/expansion.ts";
import { memo } from "../model/maps.ts";

export interface WrittenKey {
  readonly key: InstanceKey;
}

/**
 * The one instance that an edge names, if it names one. In a resource only a literal counts, as in Terraform. A run or
 * a check gives its `member`, and there these count too:
 *
 *   resource   = aws_instance.node
 *   depends_on = [provisioner.install[count.index]]
 */
export function writtenKey({ role, reference }: Edge, member?: Member): WrittenKey | undefined {
  const key = role !== "object" && reference && "key" in reference ? reference.key : undefined;
  if (key?.kind === "literal") return key;
  if (!member || (!key && role !== "object")) return undefined;
  // A connection that is taken over counts by its resource's key.
  return (role === "object" || role === "connection") && member.source ? member.source.member : member;
}

/** Whether an edge concerns this member: with several resources, each has its own object and connection. */
export function concerns({ role, to, owner }: Edge, { source }: Member): boolean {
  if (role === "connection") return owner === source?.block.node.config;
  return role !== "implied" && (role !== "object" || to.kind !== "block" || to === source?.block.node);
}

const ANY_MEMBER: Member = { key: undefined };

/** Whether an edge of a run or a check names one instance, whichever that is. */
export function namesOne(edge: Edge): boolean {
  return writtenKey(edge, ANY_MEMBER) !== undefined;
}

const wholeCache = new WeakMap<BlockNode, readonly string[]>();

/** The blocks that a run waits for as a whole, also by way of the single instances that it waits for. */
export function wholeDependencies(node: BlockNode): readonly string[] {
  return memo(wholeCache, node, () => {
    const whole: Edge[] = [];
    const narrowed = new Set([node]);
    for (const block of narrowed) {
      for (const edge of block.edges) {
        const single = isNamed(block) && (namesOne(edge) || edge.role === "implied");
        if (single && edge.to.kind === "block") narrowed.add(edge.to);
        else whole.push(edge);
      }
    }
    return storedLabels(blocksBehind(whole));
  });
}

/** The one instance of a resource that the provisioners inside it name, or "all" if they need every one to exist. */
export function siblingsNamed(node: BlockNode): WrittenKey | "all" | undefined {
  const edges = node.config.repetition ? node.lowered.filter(({ to }) => to === node) : [];
  const keys = edges.map((edge) => writtenKey(edge));
  return keys.every((written) => written && written.key === keys[0]?.key) ? keys[0] : "all";
}

/** Whether Terraform accepts what the provisioners inside a resource refer to, so that its order must be kept. */
export function isTerraformOrder(node: BlockNode): boolean {
  return node.lowered.every(({ to }) => to === node || to.kind === "action") && siblingsNamed(node) !== "all";
}
