import {
  compareInstances,
  formatInstance,
  formatKey,
  type InstanceAddress,
  type InstanceKey,
} from "../../addresses/address.ts";
import type { RolloutConfig } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { objectAddressOf } from "../evaluate/expansion.ts";
import { hasRollouts, rolloutOf } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import { type Operation, runChangeOf } from "../order/operations.ts";
import type { Work } from "../order/work.ts";
import { needsBatch, type Sequence, type Unit } from "./model.ts";
import { rolloutSettings } from "./settings.ts";
import { fillUnit } from "./unit.ts";

interface Seat {
  readonly unit: string;
  readonly order: InstanceAddress;
  /** Equal for all machines of one resource. */
  readonly family: string;
  /** Undefined for one that is going away. */
  readonly stays: { readonly key: InstanceKey } | undefined;
}

interface Rolled {
  readonly block: BlockInstance;
  readonly config: RolloutConfig;
  readonly seats: readonly Seat[];
}

/** Groups the machines that have rollouts into sequences, and sorts every operation on them into its unit. */
export class SequenceFinder {
  /** Runs, undos and checks, by the unit that they are on. */
  private readonly onUnit = new Map<string, Operation[]>();
  private readonly unitOf = new Map<Operation, string>();
  private readonly ofBlock = new Map<BlockInstance, Operation[]>();

  constructor(
    private readonly evaluator: Evaluator,
    private readonly work: Work,
    private readonly partial: boolean,
    private readonly diagnostics: Diagnostics,
  ) {}

  find(): Sequence[] {
    if (!hasRollouts(this.evaluator.graph)) return [];
    const { byInstance, deletes, undos } = this.work;
    for (const { created } of byInstance.values()) this.index(created);
    for (const operation of [...deletes.values(), ...undos.values()].flat()) this.index(operation);
    const rolled = [...this.ofBlock].flatMap(([block, operations]): Rolled[] => {
      // A module instance that is going away is destroyed as a whole, which is not paced.
      const rollout = block.module.isCalled() && rolloutOf(block.node);
      return rollout ? [{ block, config: rollout, seats: this.seatsOf(block, operations) }] : [];
    });
    return groupByFamily(this.withQuietResources(rolled)).map((group) => this.sequenceOf(group));
  }

  /** A resource that needs no change has no operations, but its rollout still paces the runs on it. */
  private withQuietResources(rolled: readonly Rolled[]): Rolled[] {
    const quiet = new Set<BlockInstance>();
    for (const { block, key } of this.work.byInstance.values()) {
      const owner = block.node.config.mode === "provisioner" ? block.member(key).source?.block : undefined;
      if (owner && !this.ofBlock.has(owner)) quiet.add(owner);
    }
    const added = [...quiet].flatMap((block): Rolled[] => {
      const { config } = block.node;
      return config.mode === "managed" && config.rollout
        ? [{ block, config: config.rollout, seats: this.seatsOf(block, []) }]
        : [];
    });
    return [...rolled, ...added];
  }

  private index(operation: Operation): void {
    const { task } = operation;
    const address =
      task.kind === "verify" ? task.block.instance(task.key) : "change" in task ? task.change.address : undefined;
    if (!address) return;
    const block = "block" in task ? task.block : this.evaluator.blockAt(address);
    if (block) append(this.ofBlock, block, operation);
    if (address.mode !== "provisioner" && address.mode !== "verify") return;
    const machine = machineOf(operation);
    const attachment = block?.node.attachment;
    const shared = block && attachment?.kind === "objects" && block.module.qualify(textOf(attachment.expression.range));
    const unit = machine ?? (shared ? shared + formatKey(address.key) : formatInstance(address));
    this.unitOf.set(operation, unit);
    append(this.onUnit, unit, operation);
  }

  private seatsOf(block: BlockInstance, operations: readonly Operation[]): Seat[] {
    if (block.node.config.mode !== "provisioner") {
      const { members } = block.expansion();
      const keys = new Set([
        ...members.keys(),
        ...operations.flatMap(({ task }) => (task.kind === "delete" ? [task.change.address.key] : [])),
      ]);
      return Array.from(keys, (key) => ({
        unit: block.instanceId(key),
        order: block.instance(key),
        family: block.id,
        stays: members.has(key) ? { key } : undefined,
      }));
    }
    return operations.flatMap((operation) => {
      const address = runChangeOf(operation)?.address;
      const unit = this.unitOf.get(operation);
      if (!address || unit === undefined) return [];
      const stays = operation.task.kind === "run" ? { key: address.key } : undefined;
      const source = stays && block.member(address.key).source;
      const order =
        source?.block.instance(source.member.key) ??
        (block.node.attachment?.kind === "objects" ? undefined : this.work.changes.get(unit)?.address);
      return [{ unit, order: order ?? address, family: source?.block.id ?? unit, stays }];
    });
  }

  private sequenceOf(group: readonly [Rolled, ...Rolled[]]): Sequence {
    const settings = group.map(({ block, config }) => rolloutSettings(config, block.module.scope(), this.diagnostics));
    // One rollout that cannot form its quorum a node at a time holds up the others too.
    const paceNew = settings.every((each) => each.paceNew);
    const rolled = new Set(group.map(({ block }) => block));
    const units = new Map<string, Unit>();
    const gates = new Set<string>();
    for (const { block, config, seats } of group) {
      const gate = config.gate && block.module.block(`verify.${config.gate.name}`);
      if (gate) gates.add(gate.id);
      for (const seat of seats) {
        const unit = memo(units, seat.unit, () =>
          fillUnit(seat.unit, seat.order, this.onUnit.get(seat.unit) ?? [], {
            work: this.work,
            evaluator: this.evaluator,
            rolled,
            paceNew,
          }),
        );
        if (config.gate && seat.stays) this.addGate(unit, block, seat.stays.key, gate, config.gate);
      }
    }
    return {
      name: group.map(({ block }) => block.id).join(", "),
      range: group[0].config.range,
      settings,
      gates: [...gates],
      maxFailures: settings.reduce((least, each) => Math.min(least, each.maxFailures), Number.POSITIVE_INFINITY),
      units: [...units.values()].sort((left, right) => compareInstances(left.order, right.order)),
    };
  }

  private addGate(
    unit: Unit,
    block: BlockInstance,
    key: InstanceKey,
    gate: BlockInstance | undefined,
    named: NonNullable<RolloutConfig["gate"]>,
  ): void {
    const byObject = this.onUnit.get(unit.name)?.find(({ task }) => task.kind === "verify" && task.block === gate);
    const hasMachine = block.node.config.mode !== "provisioner" || block.member(key).source !== undefined;
    const byKey =
      gate && !(hasMachine && gate.member(key).source) ? this.work.byBlock.get(gate)?.get(key)?.created : undefined;
    const check = byObject ?? byKey;
    if (!check && this.partial && !needsBatch(unit)) return;
    if (!check) {
      const way = this.partial
        ? " If -exclude has left it out, keep it in, or go without batches with -rollout=false."
        : "";
      const detail = `A gate must check the same instances as the block that it gates, and verify.${named.name} has none for ${block.instanceId(key)} in this plan.${way}`;
      if (!this.diagnostics.some((found) => found.range === named.range))
        this.diagnostics.push(error("Invalid gate", detail, named.range));
      return;
    }
    if (!unit.gates.includes(check)) unit.gates.push(check);
    const gated = this.work.byBlock.get(block)?.get(key)?.ready;
    if (gated) check.after.push(gated.id);
  }
}

/** The resource instance that a run, an undo or a check is on. */
function machineOf(operation: Operation): string | undefined {
  const { task } = operation;
  if (task.kind === "verify") return objectAddressOf(task.block.member(task.key));
  const change = runChangeOf(operation);
  return change?.action === "undo" ? change.previousObject : change?.object;
}

function groupByFamily(rolled: readonly Rolled[]): [Rolled, ...Rolled[]][] {
  const byFamily = new Map<string, Rolled[]>();
  for (const entry of rolled) {
    for (const family of new Set(entry.seats.flatMap((seat) => [seat.family, seat.unit])))
      append(byFamily, family, entry);
  }
  const left = new Set(rolled);
  const groups: [Rolled, ...Rolled[]][] = [];
  for (const first of left) {
    const group: [Rolled, ...Rolled[]] = [first];
    left.delete(first);
    for (const { seats } of group) {
      for (const other of seats.flatMap((seat) => [
        ...(byFamily.get(seat.family) ?? []),
        ...(byFamily.get(seat.unit) ?? []),
      ])) {
        if (left.delete(other)) group.push(other);
      }
    }
    groups.push(group);
  }
  return groups;
}
