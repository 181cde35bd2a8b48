import type { InstanceKey } from "../../addresses/address.ts";
import type { Edge } from "../../config/graph/model.ts";
import type { Member } from "../evaluate/expansion.ts";

/** Whether a named provisioner's or a check's reference is to one instance, and not to a whole block. */
export function isNarrow({ role, reference }: Edge): boolean {
  return role === "object" || (reference !== undefined && "key" in reference && reference.key !== undefined);
}

/** Whether a reference concerns this member: with several resources, each has its own object and connection. */
export function concerns({ role, to, owner }: Edge, { source }: Member): boolean {
  if (role === "connection") return owner === source?.block.node.config;
  return role !== "implied" && (role !== "object" || to.kind !== "block" || to === source?.block.node);
}

/** The instance that a narrow reference means. A connection that is taken over counts by its resource's key. */
export function narrowKey({ role, reference }: Edge, member: Member): InstanceKey {
  if (role !== "object" && reference && "key" in reference && reference.key?.kind === "literal")
    return reference.key.key;
  return (role === "object" || role === "connection") && member.source ? member.source.member.key : member.key;
}
