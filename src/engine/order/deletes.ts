import { formatInstance, formatModule, formatStatic } from "../../addresses/address.ts";
import { components } from "../../config/graph/components.ts";
import { providerKey } from "../../config/graph/nodes.ts";
import { storedDependencies } from "../../config/graph/upstream.ts";
import { dependencyName, ownNames } from "../dependencies/stored-names.ts";
import { wholeDependencies } from "../dependencies/written-keys.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { append, memo } from "../model/maps.ts";
import { deletesLate, type Plan, type ResourceChange } from "../model/plan.ts";
import { Barriers } from "./barriers.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import { isPaced } from "./pacing.ts";
import { viewOf, type Waits } from "./waits.ts";
import type { Work } from "./work.ts";

/** The order of deletes among themselves and against writes, where B depends on A. */
export class DeleteOrder {
  private readonly dependentsFirst = new Barriers("dependents destroyed");
  private readonly likelyDependentsFirst = new Barriers("dependents destroyed");
  private readonly dependentsReady = new Barriers("dependents ready");
  /** For replacements whose old object never used what is deleted. */
  private readonly newDependentsReady = new Barriers("dependents ready");
  private readonly aroundWrites = new Barriers("related changes done");
  private readonly beforeUndos = new Barriers("dependents destroyed");
  /** For dependencies that only the previous state has. They give way to all others. */
  private readonly formerly = new Barriers("former dependents done");
  private readonly written = new Set<string>();
  /** `dependencyName` by module and label. A chain of n resources asks for n × n of them. */
  private readonly names = new Map<string, Map<string, string>>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly evaluator: Evaluator,
    private readonly plan: Plan,
    private readonly work: Work,
    private readonly waits: Waits,
  ) {}

  connect(): void {
    const { graph, work } = this;
    if (work.deletes.size === 0) return;
    for (const { block, created, ready } of work.byInstance.values()) {
      const { task } = created;
      if (task.kind === "write" || task.kind === "read") this.addWrite(task.change, created, ready);
      if (task.kind !== "run" || task.change.action === "no-op") continue;
      for (const label of wholeDependencies(block.node)) {
        this.aroundWrites.following(`deleted ${dependencyName(block.address, label)}`, created);
        this.aroundWrites.first(`runs on ${dependencyName(block.address, label)}`, created);
      }
    }
    const deletes = new Map<ResourceChange, Operation>();
    for (const operation of [...work.deletes.values()].flat()) {
      if (operation.task.kind === "delete") deletes.set(operation.task.change, operation);
    }
    const entangled = this.entanglement([...deletes.keys()]);
    for (const [change, operation] of deletes) this.addDelete(change, operation, entangled);
    for (const { operation, change, undo } of work.allUndos) {
      if (!undo.executes) continue;
      for (const name of ownNames(change.address)) this.beforeUndos.following(name, operation);
      // In a rollout, an old machine goes on serving until the lists that name it have been updated.
      const ends = isPaced(operation) && !undo.precedesRuns ? (work.deletes.get(undo.member.machine ?? "") ?? []) : [];
      for (const { task } of ends) {
        if (task.kind !== "delete" || !deletesLate(task.change)) continue;
        // An undo on the successor has nothing to do with the old machine.
        if (task.change.deposed !== undefined && !undo.hasSuccessor) continue;
        for (const name of ownNames(task.change.address)) this.dependentsReady.following(name, operation);
      }
    }
    this.dependentsFirst.connect(graph, { strength: "required" });
    this.dependentsReady.connect(graph, { strength: "required" });
    this.newDependentsReady.connect(graph, { strength: "preferred" });
    this.likelyDependentsFirst.connect(graph, { strength: "preferred" });
    this.beforeUndos.connect(graph, { strength: "preferred" });
    this.aroundWrites.connect(graph, { strength: "preferred" });
    this.formerly.connect(graph, { strength: "preferred" });
  }

  /** The object's dependencies when the last apply ended. */
  private stored({ address, previousAddress, deposed }: ResourceChange): readonly string[] {
    const instance = this.plan.previousState.instances.get(formatInstance(previousAddress ?? address));
    return (deposed === undefined ? instance?.current : instance?.deposed.get(deposed))?.dependencies ?? [];
  }

  /**
   * The dependencies in the refreshed state and, for a write, in the configuration. As in Terraform, a deposed object
   * goes by its successor's.
   */
  private dependencies(change: ResourceChange, writing = false): Set<string> {
    const label = formatStatic(change.address);
    const node = writing ? this.evaluator.graph.blocks.get(label) : undefined;
    const refreshed = this.plan.priorState.instances.get(formatInstance(change.address))?.current?.dependencies ?? [];
    const all = new Set([...refreshed, ...(node ? storedDependencies(node) : [])]);
    all.delete(label);
    return all;
  }

  /** Dependencies recorded in both the previous and the refreshed state. */
  private lasting(change: ResourceChange): string[] {
    const present = this.dependencies(change);
    return this.stored(change).filter((label) => present.has(label));
  }

  /** Whether two blocks depend on each other in state, as they can after a failed apply has turned a reference round. */
  private entanglement(deletes: readonly ResourceChange[]): (label: string, other: string) => boolean {
    const numbers = new Map<string, number>();
    const numberOf = (label: string): number => memo(numbers, label, () => numbers.size);
    const byBlock = new Map<number, ResourceChange[]>();
    for (const change of deletes) append(byBlock, numberOf(formatStatic(change.address)), change);
    // A block that has no delete leads nowhere, so it is on no cycle.
    const component = components(numbers.size, (vertex) => {
      const labels = new Set<string>();
      for (const change of byBlock.get(vertex) ?? []) for (const label of this.lasting(change)) labels.add(label);
      return [...labels].map((label) => numbers.get(label)).filter((number) => number !== undefined);
    });
    return (label, other) => component[numberOf(label)] === component[numbers.get(other) ?? -1];
  }

  private addWrite(change: ResourceChange, write: Operation, ready: Operation): void {
    const { address } = change;
    this.written.add(formatStatic(address));
    for (const name of ownNames(address)) {
      this.aroundWrites.following(`dependents of ${name}`, write);
      this.aroundWrites.first(`written ${name}`, ready);
      this.formerly.first(`written ${name}`, ready);
    }
    for (const label of this.dependencies(change, true)) {
      const name = dependencyName(address, label);
      this.aroundWrites.following(`deleted ${name}`, write);
      const isNew = change.action === "replace" && !this.stored(change).includes(label);
      (isNew ? this.newDependentsReady : this.dependentsReady).first(name, ready);
    }
  }

  private addDelete(
    change: ResourceChange,
    operation: Operation,
    entangled: (label: string, other: string) => boolean,
  ): void {
    const { address } = change;
    const late = deletesLate(change);
    const successor = this.work.byInstance.get(formatInstance(address));
    if (successor && late) operation.after.push(successor.ready.id);
    else successor?.created.after.push(operation.id);
    // The object stays, so nothing else has to make way. A destroy keeps the order in which Terraform would delete it.
    if (change.action === "forget" && this.plan.options.mode !== "destroy") return;

    const provider = this.evaluator.graph.providers.get(providerKey(change.provider));
    const home = provider && this.evaluator.instancesOf(provider.tree)[0];
    if (provider && home) operation.after.push(this.waits.node(provider, home, viewOf(provider)).id);
    // What the provider reads must be there to configure it, even if that means replacing it first.
    const readByProvider = provider ? storedDependencies(provider) : [];

    for (const name of ownNames(address)) {
      this.dependentsFirst.following(name, operation);
      this.likelyDependentsFirst.following(name, operation);
      this.formerly.following(name, operation);
      if (late) {
        this.dependentsReady.following(name, operation);
        this.newDependentsReady.following(name, operation);
        this.aroundWrites.following(`runs on ${name}`, operation);
      } else this.aroundWrites.first(`deleted ${name}`, operation);
    }
    const own = formatStatic(address);
    const names = memo(this.names, formatModule(address.module), () => new Map<string, string>());
    const stored = new Set(this.stored(change).filter((label) => !entangled(own, label)));
    const precedesUndos = this.work.allUndos.length > 0 && !(late && successor);
    const present = this.dependencies(change);
    for (const label of new Set([...present, ...this.stored(change)])) {
      const name = memo(names, label, () => dependencyName(address, label));
      if (precedesUndos && stored.has(label)) this.beforeUndos.first(name, operation);
      if (!present.has(label)) {
        this.formerly.first(name, operation);
        if (late) this.formerly.following(`written ${name}`, operation);
        continue;
      }
      const firm = stored.has(label) && !(this.written.has(label) && readByProvider.includes(label));
      (firm ? this.dependentsFirst : this.likelyDependentsFirst).first(name, operation);
      if (this.written.size === 0) continue;
      if (late) this.aroundWrites.following(`written ${name}`, operation);
      else this.aroundWrites.first(`dependents of ${name}`, operation);
    }
  }
}
