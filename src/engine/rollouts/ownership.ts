import { formatInstance, formatModule, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { type BlockNode, isNamed } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { Planning } from "../dependencies/planning.ts";
import {
  ExclusiveOrigins,
  NO_ORIGINS,
  type Origins,
  originsIn,
  summarising,
  union,
} from "../evaluate/origins/origins.ts";
import { isRolledAt } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import { rolledModulesOf } from "./rolled-modules.ts";

/** For each group, the one member that a value comes from, or undefined where it comes from several. */
type MembersByGroup = ReadonlyMap<string, string | undefined>;

/**
 * Finds a machine's own things: the instances that come from one member of a rollout alone, as its DNS record does, or
 * that one member alone uses, as with its volume. Gives each one's member by name. Call it inside `Evaluator.attempt`.
 */
export function presentOwners(planning: Planning): Map<string, string> {
  return new OwnerFinder(planning).find();
}

class OwnerFinder {
  private readonly owners = new Map<string, string>();
  /** The machines' block, or else the rolled block, by the member's name. */
  private readonly groups = new Map<string, string>();
  private readonly groupSizes = new Map<string, number>();
  private readonly owning = new Set<BlockNode>();
  private readonly nodes: readonly BlockNode[];
  private readonly instances = new Map<BlockNode, readonly Instance[]>();

  constructor(private readonly planning: Planning) {
    const { selection, session } = planning;
    this.nodes = session.graph.nodes.flatMap((node) =>
      node.kind === "block" && node.config.mode !== "ephemeral" && selection.has(node) ? node : [],
    );
  }

  find(): Map<string, string> {
    const rolled = this.takeMembers();
    this.takeModules(rolled);
    this.takeDependents();
    this.takeDependencies();
    this.takeDependents();
    return this.owners;
  }

  private instancesOf(node: BlockNode): readonly Instance[] {
    return memo(this.instances, node, () =>
      this.planning.evaluator
        .blocksOf(node)
        .flatMap((block) => Array.from(block.expansion().members.keys(), (key) => ({ block, key }))),
    );
  }

  private own(address: InstanceAddress, name: string): void {
    const node = this.planning.session.graph.blocks.get(formatStatic(address));
    if (this.owners.has(formatInstance(address))) return;
    this.owners.set(formatInstance(address), name);
    if (node) this.owning.add(node);
  }

  private addMember(name: string, group: InstanceAddress): void {
    if (this.groups.has(name)) return;
    const label = formatStatic(group);
    this.groups.set(name, label);
    this.groupSizes.set(label, (this.groupSizes.get(label) ?? 0) + 1);
  }

  /** Gives the rolled runs, each with its machine. */
  private takeMembers(): (readonly [run: InstanceAddress, machine: InstanceAddress | undefined, name: string])[] {
    const { draft, session } = this.planning;
    const isRolled = (address: InstanceAddress): boolean => isRolledAt(session.graph, address);
    const rolled: (readonly [InstanceAddress, InstanceAddress | undefined, string])[] = [];
    const machines = [...draft.changes.values()].flatMap(({ address, after }) =>
      after.kind === "null" ? [] : address,
    );
    for (const { address, machine: id, name } of draft.members.values()) {
      const machine = id === undefined ? undefined : (draft.changes.get(id)?.address ?? parseInstanceAddress(id));
      if (machine) machines.push(machine);
      if (!isRolled(address)) continue;
      rolled.push([address, machine, name]);
      this.addMember(name, machine ?? address);
      if (machine) this.own(machine, name);
    }
    for (const machine of machines.filter(isRolled)) {
      this.addMember(formatInstance(machine), machine);
      this.own(machine, formatInstance(machine));
    }
    this.takeRolledModules();
    for (const { address, name } of draft.members.values()) if (this.groups.has(name)) this.own(address, name);
    return rolled;
  }

  private takeRolledModules(): void {
    const { draft, evaluator } = this.planning;
    const ofRuns = new Set(Array.from(draft.members.values(), ({ machine }) => machine));
    const action = (id: string): string | undefined => draft.changes.get(id)?.action;
    const clues = [
      (id: string) => ofRuns.has(id) || this.owners.get(id) === id,
      (id: string) => action(id) === "replace",
      (id: string) => action(id) !== "create",
    ];
    const present = [...draft.changes.values()].flatMap(({ address, after }) => (after.kind === "null" ? [] : address));
    for (const { machine, resources } of rolledModulesOf(evaluator, present, clues)) {
      this.addMember(formatInstance(machine), machine);
      for (const address of resources) this.own(address, formatInstance(machine));
    }
  }

  /** A module instance is a member's own if no other member comes from it, and the rolled block stands outside it. */
  private takeModules(rolled: ReturnType<OwnerFinder["takeMembers"]>): void {
    const { evaluator, origins, selection } = this.planning;
    const claims = new Map<string, string | undefined>();
    const claim = (module: string, name: string | undefined): void =>
      void claims.set(module, claims.has(module) && claims.get(module) !== name ? undefined : name);
    const elements = new ExclusiveOrigins<string>();
    for (const [run, machine, name] of rolled) {
      for (const module of enclosingModules(run)) claim(module, undefined);
      const isAlone = this.groupSizes.get(this.groups.get(name) ?? "") === 1;
      for (const [depth, module] of (machine ? enclosingModules(machine) : []).entries())
        claim(module, isAlone && machine?.module[depth]?.key === undefined ? undefined : name);
      const block = evaluator.blockAt(run);
      if (block && selection.has(block.node))
        elements.add(name, origins.member({ block, key: run.key })?.origins() ?? NO_ORIGINS);
    }
    for (const [name, origin] of elements.entries()) {
      if (origin.kind === "module" && origin.module.key !== undefined) claim(origin.module.id, name);
    }
    if (![...claims.values()].some((name) => name !== undefined)) return;
    for (const node of this.nodes.filter(({ tree }) => tree.parent)) {
      for (const { block, key } of this.instancesOf(node)) {
        const address = block.instance(key);
        const name = enclosingModules(address)
          .map((module) => claims.get(module))
          .find((found) => found !== undefined);
        if (name !== undefined && this.ownerOfMachine(address) === undefined) this.own(address, name);
      }
    }
  }

  private ownerOfMachine(address: InstanceAddress): string | undefined {
    return this.owners.get(this.planning.draft.members.get(formatInstance(address))?.machine ?? "");
  }

  private originsOf(instance: Instance): Origins {
    const { origins } = this.planning;
    const element = isNamed(instance.block.node) ? origins.member(instance)?.origins() : undefined;
    return union([origins.values(instance), origins.listed(instance), element ?? NO_ORIGINS]);
  }

  private takeDependents(): void {
    const membersIn = summarising<MembersByGroup>((origin, parts) => {
      const name = origin?.kind === "instance" ? this.owners.get(origin.block.instanceId(origin.key)) : undefined;
      return name === undefined ? merged(parts) : new Map([[this.groups.get(name) ?? "", name]]);
    });
    for (const node of this.nodes) {
      for (const { block, key } of isNamed(node) ? this.instancesOf(node) : []) {
        const name = this.ownerOfMachine(block.instance(key));
        if (name !== undefined) this.own(block.instance(key), name);
      }
      if (![...upstreamBlocks(node)].some((block) => this.owning.has(block))) continue;
      const byGroup = new Map<string, [Instance, string][]>();
      for (const instance of this.unowned(node)) {
        // Neither a `depends_on` the whole group hides whose it is, nor a peer list if it is made for each element.
        const element = this.planning.origins.tracer.elementOf(instance.block, instance.key)?.origins();
        const found = new Map([
          ...membersIn(this.originsOf(instance)),
          ...soleMembers(membersIn(this.planning.origins.values(instance))),
          ...soleMembers(membersIn(element ?? NO_ORIGINS)),
        ]);
        for (const [group, name] of soleMembers(found)) append(byGroup, group, [instance, name]);
      }
      for (const candidates of byGroup.values()) this.ownIfPerMember(node, candidates);
    }
  }

  private takeDependencies(): void {
    const users = new ExclusiveOrigins<string>();
    const used = new Set<BlockNode>();
    const seen = new Set<Origins>();
    for (const node of this.nodes.toReversed()) {
      const candidates = (used.has(node) ? this.unowned(node) : []).flatMap((instance): [Instance, string][] => {
        const name = users.readerOf(instance.block.instanceId(instance.key));
        return name === undefined ? [] : [[instance, name]];
      });
      this.ownIfPerMember(node, candidates);
      for (const instance of this.owning.has(node) ? this.instancesOf(node) : []) {
        const name = this.owners.get(instance.block.instanceId(instance.key));
        if (name === undefined) continue;
        const origins = this.originsOf(instance);
        users.add(name, origins);
        for (const origin of originsIn(origins, seen)) if (origin.kind === "instance") used.add(origin.block.node);
      }
    }
  }

  private unowned(node: BlockNode): Instance[] {
    return this.instancesOf(node).filter(({ block, key }) => !this.owners.has(block.instanceId(key)));
  }

  /** Ten workers that all read one master are not that master's own. Each must have another member, or nearly. */
  private ownIfPerMember(node: BlockNode, candidates: readonly (readonly [Instance, string])[]): void {
    const names = new Set(candidates.map(([, name]) => name));
    const [only] = candidates;
    const isKeyed = only && (only[0].key !== undefined || only[0].block.module.key !== undefined);
    const isOnlyMember = isKeyed && this.groupSizes.get(this.groups.get(only[1]) ?? "") === 1;
    const isLastOne = isKeyed && this.owning.has(node);
    if (names.size < 2 && !isLastOne && !(isOnlyMember && this.instancesOf(node).length === 1)) return;
    for (const [{ block, key }, name] of candidates) this.own(block.instance(key), name);
  }
}

/** From the outermost to the innermost. */
export function enclosingModules({ module }: InstanceAddress): string[] {
  return module.map((_, depth) => formatModule(module.slice(0, depth + 1)));
}

function soleMembers(found: MembersByGroup): [group: string, name: string][] {
  return [...found].flatMap(([group, name]): [string, string][] => (name === undefined ? [] : [[group, name]]));
}

function merged(parts: readonly MembersByGroup[]): MembersByGroup {
  const all = new Map<string, string | undefined>();
  for (const [group, name] of parts.flatMap((part) => [...part]))
    all.set(group, all.has(group) && all.get(group) !== name ? undefined : name);
  return all;
}
