import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isRolledAt } from "../model/block-config.ts";
import { type Invocation, isBeforeEvent, isDestroyEvent } from "../model/invocation.ts";
import { append } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import { viewOf, type Waits } from "./waits.ts";
import type { Work } from "./work.ts";

/**
 * A triggered action is a part of the change that triggers it. Those before the change take over its waits, and all
 * that waited for the change waits for those after it. So they share its batch, and come before the member's gate.
 */
export class ActionOrder {
  /** The operation that each triggered action goes with. */
  readonly hosts = new Map<Operation, Operation>();
  /** The actions that follow an operation, in order. */
  readonly following = new Map<Operation, Operation[]>();
  private readonly triggered = new Map<Operation, Invocation[]>();

  constructor(private readonly graph: OperationGraph) {}

  /** Adds the waits that are the actions' own. Call it before the joins are filled. */
  connect(evaluator: Evaluator, plan: Plan, work: Work, waits: Waits): void {
    let previous: Operation | undefined;
    for (const invocation of plan.invocations) {
      const { address, caller, trigger } = invocation;
      const node = evaluator.graph.actions.get(formatStatic(address));
      const module = evaluator.moduleAt(address.module);
      if (!node || !module) continue;
      if (!trigger) {
        const operation = this.add(invocation);
        operation.after.push(waits.node(node, module, { loop: undefined, without: undefined }).id);
        if (!plan.options.rollout || !isRolledAt(evaluator.graph, caller)) continue;
        if (previous) operation.after.push(previous.id);
        previous = operation;
        continue;
      }
      const host = hostOf(invocation, work);
      if (host) append(this.triggered, host, invocation);
      const provider = isDestroyEvent(trigger.event) && node.provider?.node;
      const home = provider && evaluator.instancesOf(provider.tree)[0];
      if (host && provider && home) this.graph.preferFirst(host, waits.node(provider, home, viewOf(provider)));
    }
  }

  /** Gives the triggered actions their places. Call it once all other waits are settled; it can close no cycle. */
  insert(): void {
    if (this.triggered.size === 0) return;
    const others = [...this.graph.operations];
    const ends = new Map<number, number>();
    const befores = new Map<Operation, Operation[]>();
    for (const [host, invocations] of this.triggered) {
      for (const invocation of invocations) {
        const operation = this.add(invocation);
        operation.pacing = host.pacing;
        this.hosts.set(operation, host);
        const isBefore = isBeforeEvent(invocation.trigger?.event);
        append(isBefore ? befores : this.following, host, operation);
        if (!isBefore) ends.set(host.id, operation.id);
      }
    }
    for (const { after, afterAny } of others)
      for (const list of [after, afterAny]) for (const [index, id] of list.entries()) list[index] = ends.get(id) ?? id;
    for (const host of this.triggered.keys()) {
      const chain = [...(befores.get(host) ?? []), host, ...(this.following.get(host) ?? [])];
      const [first = host] = chain;
      for (const list of first === host ? [] : (["after", "afterAny"] as const))
        for (const id of host[list].splice(0)) first[list].push(id);
      for (const [index, { id }] of chain.entries()) chain[index + 1]?.after.push(id);
    }
  }

  private add(invocation: Invocation): Operation {
    return this.graph.add(`invoke ${formatInstance(invocation.address)}`, { kind: "invoke", invocation });
  }
}

function hostOf({ caller, trigger }: Invocation, work: Work): Operation | undefined {
  const id = caller ? formatInstance(caller) : "";
  if (isDestroyEvent(trigger?.event))
    return work.deletes.get(id)?.find(({ task }) => task.kind === "delete" && task.change.deposed === undefined);
  return work.byInstance.get(id)?.[isBeforeEvent(trigger?.event) ? "created" : "ready"];
}
