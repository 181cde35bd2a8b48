import { formatKey, type InstanceAddress } from "../../addresses/address.ts";
import { type BlockNode, isNamed } from "../../config/graph/model.ts";
import { nameOfHost } from "../../state/run-record.ts";
import { type Instance, type InstanceOrigins, isWrittenByMember } from "../dependencies/instance-origins.ts";
import { type FoundMachine, idOfInstance, machinesOf } from "../dependencies/machines.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { objectAddressOf } from "../evaluate/expansion.ts";
import { NO_ORIGINS, soleResource } from "../evaluate/origins/origins.ts";
import { outline } from "../evaluate/origins/trace.ts";
import { sha256 } from "../model/hashing.ts";
import { lazy } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import { idOf } from "../model/object-id.ts";
import { type Address, addressAt, addressOf, known } from "./addresses.ts";
import type { Arguments } from "./arguments.ts";
import { forecastOf } from "./forecast.ts";

/** A run or a check, and the connection that it executes through, if any. */
export interface Connected extends Instance {
  readonly connection: Arguments | undefined;
}

interface OwnHost {
  readonly address: Address;
  readonly from: InstanceAddress;
}

/** Says what each instance of one block is for: which member, on which machine, with which host of its own. */
export function resolveMembers(
  instances: readonly Connected[],
  origins: InstanceOrigins,
  partial: boolean,
): Map<Connected, PlannedMember> {
  const [first] = instances;
  return first ? new Resolver(first.block.module.evaluator, instances, origins, partial).resolve() : new Map();
}

class Resolver {
  private readonly machines: ReadonlyMap<Instance, FoundMachine>;
  private readonly machineIds: ReadonlySet<string>;
  private readonly forecast: () => Evaluator;
  private readonly ownHosts = new Map<Instance, OwnHost>();

  constructor(
    evaluator: Evaluator,
    private readonly instances: readonly Connected[],
    private readonly origins: InstanceOrigins,
    private readonly partial: boolean,
  ) {
    this.machines = machinesOf(instances, origins);
    this.machineIds = new Set(Array.from(this.machines.values(), ({ id }) => id));
    this.forecast = lazy(() => forecastOf(evaluator));
  }

  resolve(): Map<Connected, PlannedMember> {
    const executesOn = new Map(this.instances.map((instance) => [instance, this.executionAddress(instance)]));
    const ofMachine = (instance: Connected): OwnHost | undefined => {
      const machine = this.machines.get(instance);
      return machine?.block.node.config.connection && this.forecastAt(machine);
    };
    const othersHosts = lazy(() => new Map(this.instances.map((each) => [known(ofMachine(each)?.address), each])));
    this.takeUnshared((instance) => {
      const address = executesOn.get(instance);
      const overrides = typeof address === "string" && instance.block.node.config.connection !== undefined;
      const isOthers = overrides && (othersHosts().get(address) ?? instance) !== instance;
      return isOthers || !this.mayBeOwn(instance, address) ? undefined : { address, from: addressOfInstance(instance) };
    });
    const onOwnHost = new Set(this.ownHosts.keys());
    this.takeUnshared(ofMachine);
    for (const sibling of this.siblings()) this.takeUnshared((instance) => this.hostInSibling(instance, sibling));
    return new Map(
      this.instances.map((instance) => {
        const machine = this.machines.get(instance);
        const own = this.ownHosts.get(instance);
        const member: PlannedMember = {
          address: addressOfInstance(instance),
          name: machine?.id ?? nameWithoutMachine(instance, own),
          machine: machine?.id,
          followsMachine: machine?.followed ?? false,
          host: known(own?.address),
          hostFrom: own?.from,
          hostMachine: this.hostMachine(instance, onOwnHost.has(instance)),
          executesOn: known(executesOn.get(instance)),
        };
        return [instance, member];
      }),
    );
  }

  private executionAddress(instance: Connected): Address {
    const address = addressOf(instance.connection);
    if (address === undefined || (typeof address === "string" && !this.partial)) return address;
    return this.forecastAt(instance)?.address ?? address;
  }

  /** Where the host is the member's identity, a forecast would decide what is undone. That is left to apply. */
  private forecastAt(instance: Instance): OwnHost | undefined {
    const { block, key } = instance;
    const { source, object } = block.member(key);
    const isIdentity = isNamed(block.node) && !source && idOf(object) === undefined;
    const byForecast = !isIdentity || this.machines.has(instance);
    const address = addressAt(byForecast ? this.forecast() : block.module.evaluator, block.instance(key));
    return address === undefined ? undefined : { address, from: block.instance(key) };
  }

  /** A host that several members name is a control host or a balancer, and no one's own. */
  private takeUnshared(candidate: (instance: Connected) => OwnHost | undefined): void {
    if (this.ownHosts.size === this.instances.length) return;
    const found = this.instances.map(
      (instance) => [instance, this.ownHosts.get(instance) ?? candidate(instance)] as const,
    );
    const users = new Map<Address, number>();
    for (const [, host] of found) users.set(host?.address, (users.get(host?.address) ?? 0) + 1);
    for (const [instance, host] of found) {
      if (host?.address !== undefined && users.get(host.address) === 1) this.ownHosts.set(instance, host);
    }
  }

  /** Whether nothing but sharing it speaks against the host where the commands execute being the member's own. */
  private mayBeOwn(instance: Connected, address: Address): boolean {
    const host = address === undefined ? undefined : this.origins.host(instance);
    if (!host) return false;
    const source = soleResource(host.origins);
    const machine = this.machines.get(instance);
    if (source && idOfInstance(source) === machine?.id) return true;
    if (source && this.machineIds.has(idOfInstance(source))) return false;
    if (host.byMember || host.inherited || (typeof address === "string" && this.instances.length > 1)) return true;
    if (instance.key !== undefined) return false;
    // With one member, only the kind of resource tells its elastic IP from a control host.
    const isOtherMachine =
      source?.block.address.type === machine?.block.address.type || source?.block.node.config.connection;
    return !source || !machine || !isOtherMachine;
  }

  private hostMachine(instance: Connected, onOwnHost: boolean): string | undefined {
    const host = instance.connection && this.origins.host(instance);
    const source = soleResource(host?.origins ?? NO_ORIGINS);
    // For one machine, `host = var.address` may as well be a control host.
    const isCertain = source !== undefined || host?.byMember || host?.inherited || this.instances.length > 1;
    return onOwnHost && isCertain ? this.machines.get(instance)?.id : source && idOfInstance(source);
  }

  /** The other blocks of the module that are over something and have a connection of their own. */
  private siblings(): BlockNode[] {
    const block = this.instances[0]?.block;
    if (!block?.node.attachment || this.ownHosts.size === this.instances.length) return [];
    return [...block.module.evaluator.graph.blocks.values()].filter(
      (node) => node !== block.node && node.tree === block.node.tree && node.attachment && node.config.connection,
    );
  }

  /** A step on this machine learns its member's host from a block that connects to the same object. */
  private hostInSibling({ block, key }: Instance, node: BlockNode): OwnHost | undefined {
    const module = this.forecast().moduleAt(block.module.path);
    const [own, sibling] = [module?.blockOf(block.node), module?.blockOf(node)];
    if (!own || !sibling?.expansion().members.has(key) || objectName(own, key) !== objectName(sibling, key))
      return undefined;
    const address = addressAt(this.forecast(), sibling.instance(key));
    // A known address that is shared shows itself as a control host's. An unknown one cannot.
    const isOwn =
      (typeof address === "string" && this.instances.length > 1) ||
      (address !== undefined && isWrittenByMember(node.config.connection));
    return isOwn ? { address, from: sibling.instance(key) } : undefined;
  }
}

function addressOfInstance({ block, key }: Instance): InstanceAddress {
  return block.instance(key);
}

function objectName(block: Instance["block"], key: Instance["key"]): string | undefined {
  const member = block.member(key);
  return objectAddressOf(member) ?? (member.object && outline(member.object));
}

function nameWithoutMachine(instance: Instance, own: OwnHost | undefined): string {
  const { block, key } = instance;
  if (typeof own?.address === "string") return nameOfHost(own.address);
  const object = objectName(block, key);
  if (object !== undefined) return `object ${sha256(object).slice(0, 16)}${formatKey(key)}`;
  return own ? `${block.module.id} ${String(key)}` : idOfInstance(instance);
}
