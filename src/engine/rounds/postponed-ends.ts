import { formatInstance } from "../../addresses/address.ts";
import type { Node } from "../../config/graph/model.ts";
import { append } from "../model/maps.ts";
import { objectKey, type ResourceChange, type RunChange } from "../model/plan.ts";
import { hold, isMachineOf, recordsByMachine, refuseMachine } from "./holds.ts";
import { memberNames, type Situation } from "./situation.ts";

/**
 * Leaves to a later round the deletes and undos that should follow those of deferred objects: a subnet that deferred
 * instances are in, or a machine with deferred runs on it. Nothing reads what is going away, so nothing else waits.
 */
export function postponeEnds(situation: Situation): void {
  new Ends(situation).postpone();
}

class Ends {
  private readonly deletes: readonly ResourceChange[];
  private readonly undos: readonly RunChange[];
  /** The names of the members that have a run due, which an undo must not follow. */
  private readonly due: ReadonlySet<string>;
  private readonly undosByMachine = new Map<string, RunChange[]>();
  /** The resources whose end cannot wait. */
  private readonly urgent = new Set<string>();
  /** Who keeps each machine, and each member, by its address or name. */
  private readonly keepers = new Map<string, Node>();

  constructor(private readonly situation: Situation) {
    const { plan, paced, records } = situation;
    this.deletes = plan.resources.filter(
      ({ action, createBeforeDestroy }) =>
        action === "delete" || action === "forget" || (action === "replace" && createBeforeDestroy),
    );
    this.undos = plan.runs.filter(({ action }) => action === "undo" || action === "forget");
    const due = plan.runs.filter(({ action, after }) => action !== "no-op" && after.kind !== "null");
    this.due = new Set(due.flatMap((change) => situation.namesOf(change)));
    for (const change of this.undos) for (const id of machinesOf(change)) append(this.undosByMachine, id, change);
    for (const change of plan.resources) {
      const id = formatInstance(change.address);
      const hasUrgentUndo = this.undosByMachine.get(id)?.some((undo) => this.isUrgent(undo));
      if (paced.has(change) || hasUrgentUndo || (change.action === "replace" && !change.createBeforeDestroy))
        this.urgent.add(id);
    }
    for (const { holder, member } of records)
      for (const name of [...memberNames(member), member.hostMachine ?? []].flat()) this.keepers.set(name, holder);
  }

  postpone(): void {
    const { postponed } = this.situation.planning.deferrals.decisions;
    for (let size = -1; size !== postponed.size; ) {
      size = postponed.size;
      for (const change of this.deletes) this.postponeDelete(change);
      for (const change of this.undos) this.postponeUndo(change);
    }
    this.guardMachines();
  }

  private postponeDelete(change: ResourceChange): void {
    const id = formatInstance(change.address);
    const user = change.action === "forget" ? undefined : this.situation.userOf(change);
    const holder = this.keepers.get(id) ?? user ?? this.situation.leavingLater.get(change);
    if (!holder || this.urgent.has(id)) return;
    this.keep(objectKey(change), id, holder);
    if (change.action !== "replace") this.keepers.set(id, holder);
  }

  private postponeUndo(change: RunChange): void {
    const { undo } = change;
    const machines = machinesOf(change);
    if (!undo || machines.some((id) => this.urgent.has(id))) return;
    const names = [...this.situation.namesOf(change), ...machines];
    const holder =
      this.newHome(change) ??
      this.situation.leavingLater.get(change) ??
      (this.isUrgent(change)
        ? undefined
        : (names.flatMap((name) => this.keepers.get(name) ?? [])[0] ?? this.successor(change)));
    if (!holder) return;
    this.keep(undo.record, formatInstance(change.address), holder);
    for (const id of machines) this.keepers.set(id, holder);
  }

  private isUrgent(change: RunChange): boolean {
    const { undo } = change;
    const precedesRun = undo?.precedesRuns || (undo && !undo.hasSuccessor && this.due.has(undo.member.name));
    return !undo?.certain || precedesRun === true || this.situation.paced.has(change);
  }

  /** A deferred block that may take over the record, having moved to another module along with its resource. */
  private newHome({ address, reason, undo }: RunChange): Node | undefined {
    if (reason?.kind !== "block-gone" || !undo?.member.followsMachine) return undefined;
    return this.newBlocks().find(({ label }) => label.endsWith(`provisioner.${address.name}`));
  }

  /** A deferred block that may be this one under a new name. Its hosts must not be left without either. */
  private successor({ reason, undo }: RunChange): Node | undefined {
    const hasMember = undo?.member.host !== undefined || undo?.member.machine !== undefined;
    return reason?.kind === "block-gone" && hasMember ? this.newBlocks()[0] : undefined;
  }

  private newBlocks(): Node[] {
    const { deferrals, draft } = this.situation.planning;
    return [...deferrals.nodes.keys()].filter(
      (node) => node.kind === "block" && node.config.mode === "provisioner" && !draft.storedByBlock.has(node.label),
    );
  }

  private keep(key: string, id: string, holder: Node): void {
    const { deferrals, draft } = this.situation.planning;
    const { decisions } = deferrals;
    const instance = draft.instances.get(id);
    if (instance) this.situation.noteUses(instance, holder);
    if (decisions.postponed.has(key)) return;
    decisions.postponed.set(key, deferrals.heldFor(holder));
    decisions.outdated = true;
  }

  /** A machine whose deletion cannot wait on its own has to wait with its whole block. */
  private guardMachines(): void {
    const { situation } = this;
    const byMachine = recordsByMachine(situation);
    for (const change of this.deletes) {
      const id = formatInstance(change.address);
      if (change.action === "replace" || !this.urgent.has(id)) continue;
      const holder = byMachine.get(id)?.find((record) => isMachineOf(change, record))?.holder;
      const node = situation.nodeOf(change);
      if (holder && !(node && hold(situation.planning, [node], holder))) refuseMachine(situation, change, holder);
    }
  }
}

function machinesOf({ undo }: RunChange): string[] {
  return [undo?.member.machine, undo?.member.hostMachine].filter((id) => id !== undefined);
}
