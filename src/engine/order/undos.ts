import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { hostLabel } from "../hosts/connection.ts";
import { append, memo } from "../model/maps.ts";
import type { Plan, RunChange } from "../model/plan.ts";
import type { Sequence } from "../rollouts/model.ts";
import { Barriers } from "./barriers.ts";
import { deletesLate } from "./deletes.ts";
import { type Operation, type OperationGraph, type Placement, runChangeOf } from "./operations.ts";
import type { Work } from "./work.ts";

/** Undoing goes in reverse dependency order, by the edges that each record kept. */
export class UndoOrder {
  /** For a run that stays: its place in the chain of those that go. */
  private readonly passes = new Map<string, Operation>();
  private readonly unfollowed: [Operation, RunRecord][] = [];
  private readonly byBlock = new Map<string, Map<Sequence | undefined, Operation[]>>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly plan: Plan,
    private readonly work: Work,
  ) {}

  connect(): void {
    const undos = [...this.work.undos.values()].flat();
    this.orderAroundMachines(undos);
    for (const undo of undos) {
      const change = runChangeOf(undo);
      const record = change && this.recordOf(formatInstance(change.address), change.deposed);
      if (!change?.undoes || !record) continue;
      this.unfollowed.push([undo, record]);
      for (const label of record.afterBlocks) {
        append(
          memo(this.byBlock, dependencyName(change.address, label), () => new Map()),
          undo.placement?.sequence,
          undo,
        );
      }
    }
    for (const [operation, record] of this.unfollowed) this.follow(operation, record);
    this.orderByBlocks(undos);
    this.orderOnHosts(undos);
  }

  private recordOf(id: string, deposed?: string): RunRecord | undefined {
    const instance = this.plan.priorState.instances.get(id);
    const stored = deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
    return instance?.address.mode === "provisioner" && stored ? decodeRun(stored, instance.address) : undefined;
  }

  private orderAroundMachines(undos: readonly Operation[]): void {
    const { graph, work } = this;
    for (const undo of undos) {
      if (undo.task.kind !== "undo") continue;
      const { change, late } = undo.task;
      const machine = work.byInstance.get(change.previousObject ?? "");
      const successor =
        change.action === "replace" ? work.byInstance.get(formatInstance(change.address))?.created : undefined;
      for (const deletion of work.deletes.get(change.previousObject ?? "") ?? []) deletion.after.push(undo.id);
      if (late && machine) undo.after.push(machine.ready.id);
      // A machine that an earlier apply deposed also serves until its successor is ready.
      else if (machine && this.isOnDeposedMachine(change)) graph.prefer(undo, machine.ready);
      else if (machine?.created.task.kind === "write" && machine.created.task.change.action === "create")
        machine.created.after.push(undo.id);
      // If the new machine turns out to be the same host, its first run brings the undo forward.
      if (successor && late) graph.prefer(undo, successor);
      else successor?.after.push(undo.id);
    }
    for (const { created: run } of work.byInstance.values()) {
      for (const deletion of work.deletes.get(runChangeOf(run)?.object ?? "") ?? []) {
        if (deletion.task.kind === "delete" && deletesLate(deletion.task.change)) graph.prefer(deletion, run);
      }
    }
  }

  private isOnDeposedMachine({ deposed, previousObject = "" }: RunChange): boolean {
    return deposed !== undefined && (this.plan.priorState.instances.get(previousObject)?.deposed.size ?? 0) > 0;
  }

  /** What a record waited for goes after it. */
  private follow(operation: Operation, record: RunRecord): void {
    const { graph, work } = this;
    for (const id of record.afterInstances) {
      const ends = [
        ...(work.deletes.get(id) ?? []),
        ...(work.undos.get(id) ?? []).filter((undo) => runChangeOf(undo)?.undoes),
      ];
      for (const end of ends) if (end !== operation) graph.prefer(end, operation);
      const earlier = ends.length > 0 ? undefined : this.recordOf(id);
      if (!earlier) continue;
      const pass = memo(this.passes, id, () => {
        const join = graph.join(`dependents of ${id} undone`);
        this.unfollowed.push([join, earlier]);
        return join;
      });
      graph.prefer(pass, operation);
    }
  }

  private orderByBlocks(undos: readonly Operation[]): void {
    if (this.byBlock.size === 0) return;
    const joins = new Map<Operation[], Map<number | "all", Operation>>();
    const awaited = (
      group: Operation[],
      sequence: Sequence | undefined,
      at: Placement | undefined,
    ): Operation | undefined => {
      const byBatch = memo(joins, group, () => this.joinsByBatch(group));
      // Within one rollout, the undos of later batches come later whatever they depended on.
      return byBatch.get(sequence && sequence === at?.sequence ? at.batch : "all");
    };
    const ends = [...[...this.work.deletes.values()].flat(), ...undos.filter((undo) => runChangeOf(undo)?.undoes)];
    for (const end of ends) {
      const address: InstanceAddress | undefined = "change" in end.task ? end.task.change.address : undefined;
      for (const name of address ? ownNames(address) : []) {
        for (const [sequence, group] of this.byBlock.get(name) ?? []) {
          const join = awaited(group, sequence, end.placement);
          if (join && end.task.kind === "delete") end.after.push(join.id);
          else if (join) this.graph.prefer(end, join);
        }
      }
    }
  }

  private joinsByBatch(group: readonly Operation[]): Map<number | "all", Operation> {
    const joins = new Map<number | "all", Operation>([["all", this.graph.join("dependents undone", group)]]);
    for (const { id, placement } of group) {
      if (placement) memo(joins, placement.batch, () => this.graph.join("dependents undone")).after.push(id);
    }
    return joins;
  }

  /** On one host, undos come before new runs. A run whose host is not known yet could be on any. */
  private orderOnHosts(undos: readonly Operation[]): void {
    const barriers = new Barriers("undos on the host done");
    const place = ({ placement }: Operation): string =>
      placement && placement.batch >= 0 ? `${placement.sequence.name} ${placement.batch}` : "";
    const hostOf = (change: RunChange): string => {
      const host = this.recordOf(formatInstance(change.address), change.deposed)?.host;
      return host ? hostLabel(host) : "local";
    };
    for (const undo of undos) {
      if (undo.task.kind !== "undo" || !undo.task.change.undoes || undo.task.late) continue;
      for (const host of [hostOf(undo.task.change), "?"]) barriers.first(`${host} ${place(undo)}`, undo);
    }
    for (const { created: run } of this.work.byInstance.values()) {
      const change = runChangeOf(run);
      if (!change || change.action === "no-op") continue;
      for (const at of new Set(["", place(run)])) barriers.following(`${change.host ?? "?"} ${at}`, run);
    }
    barriers.connect(this.graph, "preferred", "afterAny");
  }
}
