import type { InstanceKey } from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";

export interface OwnReferences {
  /** The one instance that the provisioners name by a literal key, if they name exactly one. */
  readonly only: { readonly key: InstanceKey } | undefined;
  /** Whether they need every instance to exist. */
  readonly all: boolean;
}

/** How the provisioners inside a resource refer to that resource itself. */
export function ownReferences(node: BlockNode): OwnReferences {
  const keys = new Set<InstanceKey>();
  let all = false;
  for (const { to, reference } of node.config.repetition ? node.lowered : []) {
    if (to !== node || reference?.kind !== "block") continue;
    if (reference.key?.kind === "literal") keys.add(reference.key.key);
    else all = true;
  }
  return { only: keys.size === 1 ? { key: [...keys][0] } : undefined, all: all || keys.size > 1 };
}

/** Whether Terraform accepts what the provisioners refer to, so that its order must be kept. */
export function isTerraformOrder(node: BlockNode): boolean {
  return node.lowered.every((edge) => edge.to === node) && !ownReferences(node).all;
}
