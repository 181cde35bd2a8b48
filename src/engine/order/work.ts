import { formatInstance, type InstanceKey, staticPrefix } from "../../addresses/address.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { resourceConfig, runsProvisioners } from "../model/block-config.ts";
import { append, memo } from "../model/maps.ts";
import { objectKey, type Plan, type PlannedUndo, type ResourceChange, type RunChange } from "../model/plan.ts";
import { hasValueTriggers } from "../resources/triggers.ts";
import type { Operation, OperationGraph } from "./operations.ts";

/** The two milestones of an instance. They are one operation unless provisioners or actions follow its write. */
export interface InstanceWork {
  readonly block: BlockInstance;
  readonly key: InstanceKey;
  readonly created: Operation;
  readonly ready: Operation;
}

export interface UndoWork {
  readonly operation: Operation;
  readonly change: RunChange;
  readonly undo: PlannedUndo;
}

/** Whether the old machine's run stays in effect until its successor's runs have passed. */
export function isLate({ hasSuccessor, precedesRuns }: PlannedUndo): boolean {
  return hasSuccessor && !precedesRuns;
}

/** The operations that a plan's changes need, before they are put in order. */
export class Work {
  readonly byBlock = new Map<BlockInstance, Map<InstanceKey, InstanceWork>>();
  readonly byInstance = new Map<string, InstanceWork>();
  /** By the instance's address. Deposed objects and records are included. */
  readonly deletes = new Map<string, Operation[]>();
  readonly undos = new Map<string, UndoWork[]>();
  readonly allUndos: UndoWork[] = [];
  /** The deletes that only forget, by the prefix of their module without instance keys. */
  readonly forgets = new Map<string, Operation[]>();
  readonly changes = new Map<string, ResourceChange>();
  private readonly leftDeposed: ReadonlySet<string>;
  private readonly followedByActions = new Set<string>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly evaluator: Evaluator,
    plan: Plan,
  ) {
    this.leftDeposed = new Set(plan.leftDeposed);
    for (const { caller, trigger } of plan.invocations) {
      const follows = trigger?.event === "after_create" || trigger?.event === "after_update";
      if (caller && follows) this.followedByActions.add(formatInstance(caller));
    }
    for (const change of plan.resources) this.addResource(change);
    for (const change of plan.runs) this.addRun(change);
    for (const address of plan.verifications) {
      const block = evaluator.blockAt(address);
      if (block) this.addCheck(block, address.key);
    }
  }

  addCheck(block: BlockInstance, key: InstanceKey): void {
    this.register(block, key, this.graph.add(`check ${block.instanceId(key)}`, { kind: "verify", block, key }));
  }

  /** An ephemeral resource is opened only if something waits for it. */
  addOpenings(block: BlockInstance): InstanceWork[] {
    return Array.from(block.expansion().members.keys(), (key) =>
      this.register(block, key, this.graph.add(`open ${block.instanceId(key)}`, { kind: "open", block, key })),
    );
  }

  private register(block: BlockInstance, key: InstanceKey, created: Operation, ready = created): InstanceWork {
    const work = { block, key, created, ready };
    memo(this.byBlock, block, () => new Map()).set(key, work);
    this.byInstance.set(block.instanceId(key), work);
    return work;
  }

  private addResource(change: ResourceChange): void {
    const { graph } = this;
    const { action, address } = change;
    const id = formatInstance(address);
    if (change.deposed === undefined) this.changes.set(id, change);
    const ends = action === "delete" || action === "forget" || action === "replace";
    if (ends && !this.leftDeposed.has(objectKey(change))) {
      const removal = graph.add(`${action === "forget" ? "forget" : "destroy"} ${id}`, { kind: "delete", change });
      append(this.deletes, id, removal);
      if (action === "forget") append(this.forgets, staticPrefix(address.module), removal);
    }
    const block = action === "delete" || action === "forget" ? undefined : this.evaluator.blockAt(address);
    const config = resourceConfig(block?.node);
    if (!block || !config) return;
    const isNew = action === "create" || action === "replace";
    const provisions = runsProvisioners(change, config) || this.followedByActions.has(id);
    const checked = config.preconditions.length + config.postconditions.length > 0 || hasValueTriggers(block, config);
    if (action === "no-op" && !provisions && !checked) return;
    const kind = action === "no-op" ? "confirm" : action === "read" ? "read" : "write";
    const created = graph.add(`${isNew ? "create" : kind === "write" ? "update" : kind} ${id}`, {
      kind,
      block,
      change,
    });
    const ready = provisions ? graph.add(`provision ${id}`, { kind: "provision", block, change }) : created;
    if (ready !== created) ready.after.push(created.id);
    this.register(block, address.key, created, ready);
  }

  private addRun(change: RunChange): void {
    const { action, address, undo } = change;
    const id = formatInstance(address);
    if (undo) {
      const work = { operation: this.graph.add(`undo ${id}`, { kind: "undo", change }), change, undo };
      append(this.undos, id, work);
      this.allUndos.push(work);
    }
    const goes = action === "undo" || action === "forget";
    const block = goes ? undefined : this.evaluator.blockAt(address);
    if (block) this.register(block, address.key, this.graph.add(`run ${id}`, { kind: "run", block, change }));
  }
}

/** It ends a run whose block is gone and that has nothing to undo, so the run stays in effect. */
export function onlyDropsRecord({ task }: Operation): boolean {
  return task.kind === "undo" && task.change.reason?.kind === "block-gone" && !task.change.undo?.executes;
}
