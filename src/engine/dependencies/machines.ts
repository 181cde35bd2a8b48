import { isMapping } from "../../values/value.ts";
import { ExclusiveOrigins, NO_ORIGINS, type Origins, soleResource, union } from "../evaluate/origins/origins.ts";
import type { Trace } from "../evaluate/origins/trace.ts";
import { append } from "../model/maps.ts";
import type { Instance, InstanceOrigins } from "./instance-origins.ts";

export interface FoundMachine extends Instance {
  readonly id: string;
  /** The member is known by this machine's `id`. */
  readonly followed: boolean;
}

export function idOfInstance({ block, key }: Instance): string {
  return block.instanceId(key);
}

/** The origins of an object's `id`. */
export function idOrigins(object: Trace | undefined): Origins {
  const value = object?.value();
  const mayHaveId = value && (isMapping(value) ? value.entries.has("id") : value.kind === "unknown");
  return object && mayHaveId ? object.at("id").origins() : NO_ORIGINS;
}

/**
 * The machine of each member of a block: the resource that it is, else the origin of its `id`, else its only origin
 * with a `connection`, else the only origin of its address. An origin that other members have too is not its own.
 */
export function machinesOf(
  members: readonly Instance[],
  origins: Pick<InstanceOrigins, "member" | "memberId" | "host">,
): Map<Instance, FoundMachine> {
  const machines = new Map<Instance, FoundMachine>();
  const found = (member: Instance, { block, key }: Instance, followed: boolean): void =>
    void machines.set(member, { block, key, id: block.instanceId(key), followed });
  for (const member of members) {
    const { source } = member.block.member(member.key);
    if (source) found(member, { block: source.block, key: source.member.key }, true);
  }
  const derived = members.filter((member) => !machines.has(member));
  const byId = derived.map((member) => soleResource(origins.memberId(member)));
  const sharers = new Map<string, Instance[]>();
  for (const origin of byId) if (origin) append(sharers, idOfInstance(origin), origin);
  for (const [index, member] of derived.entries()) {
    const origin = byId[index];
    // In `id = "${aws_eks_cluster.main.id}-a"` the resource is no one member.
    const isOwn = origin && members.length > 1 && sharers.get(idOfInstance(origin))?.length === 1;
    if (origin && (isOwn || !origins.memberId(member).computed))
      found(member, origin, member.block.node.attachment !== undefined);
  }
  if (machines.size === members.length) return machines;

  const own = new ExclusiveOrigins<Instance>();
  for (const member of derived)
    own.add(
      member,
      union([origins.member(member)?.origins() ?? NO_ORIGINS, origins.host(member)?.origins ?? NO_ORIGINS]),
    );
  const connected = new Map<Instance, Instance[]>();
  for (const [member, origin] of own.entries()) {
    if (origin.kind === "instance" && origin.block.address.mode === "managed" && origin.block.node.config.connection)
      append(connected, member, origin);
  }
  for (const member of derived.filter((each) => !machines.has(each))) {
    const [first, second] = connected.get(member) ?? [];
    const host = origins.host(member)?.origins ?? NO_ORIGINS;
    // With one member, an address that is picked out of a list says nothing of whose the list is.
    const address = members.length === 1 && member.key !== undefined && host.computed ? undefined : soleResource(host);
    if (first && !second) found(member, first, false);
    else if (address && own.readerOf(idOfInstance(address)) === member) found(member, address, false);
  }
  return machines;
}
