import { type BlockNode, type Edge, isNamed, type Node } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import { concerns, namesOne, writtenKey } from "../dependencies/written-keys.ts";
import { append, memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation, OperationGraph } from "./operations.ts";
import type { OriginWaits } from "./origin-waits.ts";
import { isPaced, narrowingFor, type PacedMember, withoutRebuiltOf } from "./pacing.ts";
import { milestone, type View, type Waits } from "./waits.ts";
import type { InstanceWork, Work } from "./work.ts";

/**
 * The waits of what is in a rollout or depends on one. A wait for a whole group would have the first batch wait for
 * the last, so it narrows to the instances that the value came from, and to the waiting member's own:
 *
 *   resource = var.hosts                      # waits for its own machine
 *   inline   = [join(",", var.hosts[*].ip)]   # waits for all only if the addresses are unknown
 */
export class NarrowedOrder {
  readonly notes = new Set<string>();
  private readonly ofMember = new Map<PacedMember, InstanceWork[]>();
  /** The rollouts in which a block has work on a member that is rebuilt. */
  private readonly rebuiltIn = new Map<Node, Set<PacedMember["rollout"]>>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly plan: Plan,
    private readonly work: Work,
    private readonly waits: Waits,
    private readonly origins: OriginWaits,
    /** Gates, and all work on members that are down. Neither may wait for a pass over the other members. */
    private readonly isUrgent: (operation: Operation) => boolean,
    /** What is given a peer list as it is at the moment, and so waits for no other member's values. */
    private readonly isMomentary: (operation: Operation) => boolean,
  ) {
    for (const instance of work.byInstance.values()) {
      const { pacing } = instance.created;
      if (pacing) append(this.ofMember, pacing.member, instance);
      if (pacing?.kind === "paced" && pacing.member.rebuilt)
        memo(this.rebuiltIn, instance.block.node, () => new Set()).add(pacing.member.rollout);
    }
  }

  connect(instance: InstanceWork): void {
    const { block, key, created, ready } = instance;
    const { node } = block;
    const id = block.instanceId(key);
    const view: View = { loop: node.loop, without: narrowingFor(created) };
    const member = isNamed(node) ? block.member(key) : undefined;
    for (const edge of node.edges) if (!member || concerns(edge, member)) this.follow(instance, created, edge, view);
    for (const edge of ready === created ? [] : node.lowered)
      if (edge.to !== node) this.follow(instance, ready, edge, view);
    const machine = this.work.byInstance.get(this.plan.members.get(id)?.machine ?? "");
    const own = (created.pacing && this.ofMember.get(created.pacing.member)) ?? [];
    const earlier = own.filter((other) => referredBlocks(node).has(other.block.node));
    const required = [...(machine ? [machine] : []), ...earlier].map((other) => milestone(other, view));
    waitFor(created, [...required, ...this.origins.of("values", id, view, this.isMomentary(created))]);
    if (ready !== created) waitFor(ready, this.origins.of("provisioners", id, view));
  }

  private follow({ block, key }: InstanceWork, operation: Operation, edge: Edge, view: View): void {
    const { graph, waits } = this;
    const written = isNamed(block.node) ? writtenKey(edge, block.member(key)) : undefined;
    const awaited = (without: View["without"]): Operation[] =>
      written
        ? waits.one(edge, block.module, written.key, { ...view, without })
        : waits.whole(edge, block.module, { ...view, without });
    const isOrder = edge.role === "order";
    const isApart = !waits.leadsToRollout(edge.to) || edge.to.kind === "provider";
    const member = operation.pacing?.member;
    // What each rebuilt member loses must be back within its batch. A single step can wait for them all.
    const isMomentary = this.isMomentary(operation);
    const isUnhurried =
      (!member && !isMomentary) || (member?.afterGate.has(operation) && !(member.rebuilt && key !== undefined));
    if (isApart || (isOrder && isUnhurried && isDue(operation))) {
      waitFor(operation, awaited(undefined));
      return;
    }
    // A member's gate follows its unchanged runs, which must not make it wait for the whole group.
    const passesOn = member !== undefined && !written && isNamed(edge.to) && !namesOne(edge) && !isDue(operation);
    if (isOrder && !written && this.keepsBarrier(operation, edge, block.node)) {
      const { pacing } = operation;
      if (pacing) waitFor(operation, awaited(withoutRebuiltOf(pacing.member.rollout)));
    } else if ((isOrder && !passesOn) || edge.role === "object" || edge.role === "structure")
      waitFor(operation, awaited(view.without));
    else for (const other of awaited(view.without)) graph.prefer(operation, other);
    const mayWait = !operation.pacing || (operation.pacing.kind === "idle" && isDue(operation));
    if (mayWait && !isMomentary && !this.isUrgent(operation))
      for (const other of awaited(undefined)) graph.prefer(operation, other);
  }

  /** `depends_on = [provisioner.trust]` asks for one block on all members before the next. That takes two passes. */
  private keepsBarrier(operation: Operation, edge: Edge, node: BlockNode): boolean {
    if (!operation.pacing || !isNamed(edge.to) || namesOne(edge) || !isDue(operation) || this.isUrgent(operation))
      return false;
    if (this.rebuiltIn.get(edge.to)?.has(operation.pacing.member.rollout) && isPaced(operation))
      this.notes.add(
        `${node.label} does not wait for ${edge.to.label} on other members that are rebuilt, since each of those is finished within its batch.`,
      );
    return true;
  }
}

function isDue({ task }: Operation): boolean {
  return task.kind !== "confirm" && !(task.kind === "run" && task.change.action === "no-op");
}

export function waitFor(operation: Operation, others: readonly Operation[]): void {
  for (const other of new Set(others)) if (other !== operation) operation.after.push(other.id);
}
