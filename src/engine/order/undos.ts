import { formatInstance } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RunRecord } from "../../state/run-record.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { append, memo } from "../model/maps.ts";
import { deletesForGood, deletesLate, type Plan } from "../model/plan.ts";
import { Barriers } from "./barriers.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import { isPaced } from "./pacing.ts";
import { isLate, onlyDropsRecord, type UndoWork, type Work } from "./work.ts";

/** Undoing goes before the machine's deletion, and in reverse dependency order by what each record kept. */
export class UndoOrder {
  /** For a run that stays: its place in the chain of those that go. */
  private readonly passes = new Map<string, Operation>();
  private readonly unfollowed: [Operation, RunRecord][] = [];
  /** The operations of the runs on each machine. */
  private readonly runsOn = new Map<string | undefined, Operation[]>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly plan: Plan,
    private readonly work: Work,
  ) {
    for (const [id, { created }] of work.byInstance) {
      if (created.task.kind === "run") append(this.runsOn, plan.members.get(id)?.machine, created);
    }
    this.runsOn.delete(undefined);
  }

  /** These come before every other preference, since they keep a machine in service. */
  orderAroundMachines(): void {
    const { graph, work } = this;
    for (const each of work.allUndos) {
      const { operation, change, undo } = each;
      const machineId = undo.member.machine ?? "";
      const machine = work.byInstance.get(machineId);
      const successor = change.after.kind === "null" ? undefined : work.byInstance.get(formatInstance(change.address));
      for (const deletion of work.deletes.get(machineId) ?? []) {
        // The undo on a deposed machine need not precede the end of its successor, which it may have to wait for.
        const isOfSuccessor = isLate(undo) && deletion.task.kind === "delete" && !deletesLate(deletion.task.change);
        if (outlasts(each, deletion)) operation.after.push(deletion.id);
        else if (!isOfSuccessor) deletion.after.push(operation.id);
      }
      if (undo.hasSuccessor) {
        if (machine) graph.prefer(operation, machine.ready);
        for (const run of isLate(undo) ? (this.runsOn.get(machineId) ?? []) : []) graph.prefer(operation, run);
      } else if (machine?.created.task.kind === "write") {
        // An update may take away the address that the record has.
        if (machine.created.task.change.action === "create") {
          if (!onlyDropsRecord(operation)) machine.created.after.push(operation.id);
        } else if (undo.certain && undo.executes && !areNeighbours(machine.created, operation))
          graph.prefer(machine.created, operation);
      }
      if (!successor || isLate(undo)) continue;
      // Where members shift, the run that takes over the key has a batch of its own.
      const isOnOwnHost = undo.executesOn !== undefined && undo.executesOn === undo.member.host;
      const isApart = undo.certain && (isOnOwnHost || !undo.readsAsSuccessors);
      if (!isApart || !areNeighbours(successor.created, operation)) successor.created.after.push(operation.id);
    }
    for (const [machine, runs] of this.runsOn) {
      for (const deletion of work.deletes.get(machine ?? "") ?? []) {
        if (deletion.task.kind !== "delete" || !deletesLate(deletion.task.change)) continue;
        for (const run of runs) graph.prefer(deletion, run);
      }
    }
  }

  orderByRecords(): void {
    const executing = this.work.allUndos.filter(({ undo }) => undo.executes);
    const firm = new Barriers("dependents undone");
    const yielding = new Barriers("dependents undone");
    const lasting = new Barriers("dependents undone");
    const amongUndos = new Barriers("dependents undone");
    for (const each of executing) {
      const { operation, change, undo } = each;
      const record = this.recordOf(formatInstance(change.address), change.deposed);
      if (!record) continue;
      this.unfollowed.push([operation, record]);
      // What is replaced is back soon, and must not hold up a member whose undo comes later by design.
      const mayYield = isLate(undo) || isPaced(operation) || !undo.certain;
      for (const label of record.afterBlocks) {
        const name = dependencyName(change.address, label);
        // A member that read one instance of a block does not hold up the end of another, which may have to go first.
        // Nor does an old machine give way before its successor has passed.
        const needsAll = !isLate(undo) && (!isPaced(operation) || (record.neededBlocks?.includes(label) ?? true));
        (mayYield ? yielding : firm).first(name, operation);
        if (mayYield && undo.certain && needsAll) lasting.first(name, operation);
        amongUndos.first(name, operation);
      }
      for (const name of ownNames(change.address)) amongUndos.following(name, operation);
    }
    for (const [operation, record] of this.unfollowed) this.follow(operation, record);
    for (const deletion of executing.length > 0 ? [...this.work.deletes.values()].flat() : []) {
      const change = deletion.task.kind === "delete" ? deletion.task.change : undefined;
      for (const name of change ? ownNames(change.address) : []) {
        for (const barriers of [firm, yielding, ...(change?.action === "replace" ? [] : [lasting])])
          barriers.following(name, deletion);
      }
    }
    for (const barriers of [firm, lasting]) barriers.connect(this.graph, { strength: "required" });
    for (const barriers of [yielding, amongUndos]) barriers.connect(this.graph, { strength: "preferred" });
  }

  private recordOf(id: string, deposed?: string): RunRecord | undefined {
    const instance = this.plan.priorState.instances.get(id);
    const stored = deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
    return instance?.address.mode === "provisioner" && stored ? decodeRun(stored, instance.address) : undefined;
  }

  /** Whatever a record needed goes after it. In a rollout that holds within each member, and the batches do the rest. */
  private follow(operation: Operation, record: RunRecord): void {
    const { graph, work } = this;
    for (const id of record.afterInstances) {
      const undos = (work.undos.get(id) ?? []).filter(({ undo }: UndoWork) => undo.executes);
      const ends = [...(work.deletes.get(id) ?? []), ...undos.map((each) => each.operation)];
      for (const end of ends) if (end !== operation && !areNeighbours(end, operation)) graph.prefer(end, operation);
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
}

/** With nothing to undo, a leaving member's record stays as long as its machine, to tell a later apply how that is. */
function outlasts({ operation, change, undo }: UndoWork, { task }: Operation): boolean {
  const isForGood = task.kind === "delete" && deletesForGood(task.change);
  return isForGood && isPaced(operation) && change.action === "undo" && undo.certain && !undo.executes && !isLate(undo);
}

/** Whether they belong to two members of one rollout. */
function areNeighbours({ pacing: left }: Operation, { pacing: right }: Operation): boolean {
  return left !== undefined && left.member.rollout === right?.member.rollout && left.member !== right.member;
}
