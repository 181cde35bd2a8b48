import { formatInstance, formatStatic, type InstanceAddress, type InstanceKey } from "../../addresses/address.ts";
import { attachedResources } from "../../config/graph/attachment.ts";
import { type BlockNode, type Edge, isNamed, modulePrefix, type Node } from "../../config/graph/model.ts";
import type { ModuleTree, RolloutConfig } from "../../config/model.ts";
import type { StoredInstance } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type Origin, type Origins, originsIn, soleResource } from "../evaluate/origins/origins.ts";
import { rolledBy } from "../evaluate/rollout-sites.ts";
import { rolledModuleOf, rolloutOf } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import type { Instance } from "./instance-origins.ts";
import {
  blocksMatching,
  formatPattern,
  type InstancePattern,
  isGone,
  matches,
  patternBehind,
} from "./instance-pattern.ts";
import type { Prerequisites } from "./prerequisites.ts";

export function dependenciesOf(node: Node): Edge[] {
  return [...node.edges, ...node.lowered].filter((edge) => edge.role !== "implied" && edge.to !== node);
}

/** The instances that targeted runs and checks need, by origin, and the gates of targeted members of a rollout. */
export class Needed {
  readonly nodes = new Set<Node>();
  private readonly ids = new Set<string>();
  private readonly patterns = new Map<Node, Map<string, InstancePattern>>();
  private readonly seen = new Set<Origins>();
  private readonly gateKeys = new Map<BlockInstance, Map<string | undefined, InstanceKey[]>>();
  /** A work list, since a chain of blocks can be longer than the call stack. */
  private readonly pending: (() => void)[] = [];

  constructor(private readonly prerequisites: () => Prerequisites) {}

  has(address: InstanceAddress, node: Node): boolean {
    if (this.ids.has(formatInstance(address))) return true;
    return [...(this.patterns.get(node)?.values() ?? [])].some((pattern) => matches(pattern, address));
  }

  /** A run that is going away takes the end of its machine along, as far as its record knows one. Call it before `take`. */
  takeRecorded(stored: readonly StoredInstance[]): void {
    for (const { address, current } of stored) {
      const member = address.mode === "provisioner" && current ? memberOf(decodeRun(current, address)) : undefined;
      const machine = member?.followsMachine && member.machine ? parseInstanceAddress(member.machine) : undefined;
      if (!machine) continue;
      const { evaluator } = this.prerequisites();
      const node = evaluator.graph.blocks.get(formatStatic(machine));
      const pattern = { module: machine.module, key: machine.key };
      const block = node && evaluator.graph.blocks.has(formatStatic(address)) ? evaluator.blockAt(machine) : undefined;
      const { shape, members } = block?.expansion() ?? {};
      const isLeaving = block && (isGone(block.module) || (shape !== "unknown" && !members?.has(machine.key)));
      // Where hosts shift, the key stays and its old machine leaves in a turn of its own.
      const isStillWanted = isLeaving && evaluator.blockAt(address)?.expansion().members.has(address.key);
      if (node && isLeaving && !isStillWanted) this.takePattern(node, pattern);
    }
  }

  /** A resource brings only its gate: Terraform's rule says what else it needs. */
  take(chosen: readonly (readonly [Node, InstancePattern])[]): void {
    for (const [node, pattern] of chosen) {
      if (node.kind !== "block") continue;
      if (isNamed(node)) this.takeRuns(node, pattern);
      else this.takeGates(node, pattern);
    }
    for (const work of this.pending) work();
  }

  /** A run that is going away takes the end of its resource or module instance along. */
  private takeRuns(node: BlockNode, pattern: InstancePattern): void {
    this.takePattern(node, pattern);
    const { attachment, tree } = node;
    const callers = tree.path.map((name, depth) => pattern.module[depth] ?? { name, key: undefined });
    const called = attachment?.kind === "objects" && attachment.call && tree.children.get(attachment.call.name);
    if (called) this.takeModule(called, [...callers, { name: called.path.at(-1) ?? "", key: pattern.key }]);
    if (attachment?.kind === "resources" && pattern.key !== undefined) return;
    for (const { config, key } of attachedResources(attachment)) {
      const edge = node.edges.find(({ role, to }) => role === "object" && to.kind === "block" && to.config === config);
      if (edge && !key) this.takePattern(edge.to, pattern);
    }
  }

  private takePattern(node: Node, pattern: InstancePattern): void {
    const known = memo(this.patterns, node, () => new Map<string, InstancePattern>());
    if (known.has(formatPattern(pattern))) return;
    known.set(formatPattern(pattern), pattern);
    this.pending.push(() => {
      this.takeNode(node);
      const instances = node.kind === "block" ? this.instancesOf(node, pattern) : undefined;
      for (const instance of instances ?? []) this.takeInstance(instance);
      if (instances) return;
      for (const edge of dependenciesOf(node)) this.takePattern(edge.to, patternBehind(node, edge, pattern));
      if (node.kind === "block") this.takeGates(node, pattern);
    });
  }

  /** Undefined while it is unknown which there are. */
  private instancesOf(node: BlockNode, pattern: InstancePattern): Instance[] | undefined {
    const blocks = blocksMatching(this.prerequisites().evaluator, node, pattern);
    const { key } = pattern;
    const isUnknown = (block: BlockInstance): boolean => block.expansion().shape === "unknown";
    if (key === undefined && blocks?.some(isUnknown)) return undefined;
    return blocks?.flatMap((block) => {
      const { members } = block.expansion();
      if (key === undefined) return Array.from(members.keys(), (each) => ({ block, key: each }));
      return isUnknown(block) || members.has(key) ? [{ block, key }] : [];
    });
  }

  private takeInstance(instance: Instance): void {
    const { block, key } = instance;
    if (this.ids.has(block.instanceId(key))) return;
    this.ids.add(block.instanceId(key));
    this.pending.push(() => {
      const { node } = block;
      this.takeNode(node);
      if (node.provider) this.takePattern(node.provider.node, { module: [], key: undefined });
      this.takeOrigins(this.prerequisites().of(instance));
      this.takeGatesOf(instance);
    });
  }

  private takeOrigins(origins: Origins): void {
    for (const origin of originsIn(origins, this.seen)) {
      this.takeOrigin(origin);
      this.takeOrigins(this.prerequisites().behind(origin));
    }
  }

  private takeOrigin(origin: Origin): void {
    if (origin.kind === "instance") this.takeInstance(origin);
    else if (origin.kind === "module") {
      if (!origin.output) this.takeModule(origin.module.tree, origin.module.path);
    } else if ("node" in origin.owner) {
      this.takePattern(origin.owner.node, { module: origin.owner.module.path, key: undefined });
    } else this.takeModule(origin.owner.tree, origin.owner.parent.path);
  }

  private takeModule(tree: ModuleTree, module: InstancePattern["module"]): void {
    for (const node of this.prerequisites().evaluator.graph.blocks.values()) {
      if (node.label.startsWith(modulePrefix(tree))) this.takePattern(node, { module, key: undefined });
    }
  }

  /** With the variables, locals and outputs between it and other blocks, so that their mistakes are reported. */
  private takeNode(node: Node): void {
    const reached = this.nodes.has(node) ? [] : [node];
    for (const at of reached) {
      this.nodes.add(at);
      for (const { to } of dependenciesOf(at)) {
        if (to.kind !== "block" && to.kind !== "provider" && !this.nodes.has(to)) reached.push(to);
      }
    }
  }

  private takeGates(node: BlockNode, pattern: InstancePattern): void {
    const { graph } = this.prerequisites().evaluator;
    const called = rolledModuleOf(node);
    const gates = [
      ...gateNames(rolloutOf(node)).map((name) => modulePrefix(node.tree) + name),
      ...gateNames(called?.call?.rollout).map((name) => modulePrefix(called?.parent ?? node.tree) + name),
    ].flatMap((label) => graph.blocks.get(label) ?? []);
    const instances = gates.length > 0 ? this.instancesOf(node, pattern) : [];
    for (const instance of instances ?? []) this.takeGatesOf(instance);
    for (const gate of instances ? [] : gates)
      this.takePattern(gate, { module: pattern.module.slice(0, gate.tree.path.length), key: undefined });
  }

  private takeGatesOf(instance: Instance): void {
    for (const { site, key } of rolledBy(instance.block, instance.key)) {
      for (const gate of gateNames(site.config).flatMap((name) => site.module.block(name) ?? []))
        this.takeGate(gate, this.machineOf(instance), key);
    }
  }

  /** The check on the same machine, else the one with the same key, else all. */
  private takeGate(gate: BlockInstance, machine: string | undefined, key: InstanceKey): void {
    const { shape, members } = gate.expansion();
    const byMachine = memo(this.gateKeys, gate, () => {
      const found = new Map<string | undefined, InstanceKey[]>();
      for (const each of members.keys()) append(found, this.machineOf({ block: gate, key: each }), each);
      return found;
    });
    const sameKey = members.has(key) || (shape === "unknown" && key !== undefined);
    const keys = (machine !== undefined && byMachine.get(machine)) || (sameKey ? [key] : undefined);
    for (const each of keys ?? []) this.takeInstance({ block: gate, key: each });
    if (!keys) this.takePattern(gate.node, { module: gate.module.path, key: undefined });
  }

  private machineOf(instance: Instance): string | undefined {
    const machine = isNamed(instance.block.node)
      ? soleResource(this.prerequisites().origins.memberId(instance))
      : instance;
    return machine?.block.instanceId(machine.key);
  }
}

function gateNames(rollout: RolloutConfig | undefined): string[] {
  return rollout?.gates.map(({ name }) => `verify.${name}`) ?? [];
}
