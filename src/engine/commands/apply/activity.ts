import { formatBlock, formatInstance } from "../../../addresses/address.ts";
import type { Activity } from "../../hosts/activity.ts";
import type { Step } from "../../model/events.ts";
import { append, lazy, memo } from "../../model/maps.ts";
import { deletesLate, type Plan } from "../../model/plan.ts";
import type { Operation } from "../../order/operations.ts";
import { isPaced } from "../../order/pacing.ts";
import { isLate } from "../../order/work.ts";
import { executes, isChange, isFirstRun } from "../../rollouts/operation-kinds.ts";
import type { Outcome } from "../../schedule/scheduler.ts";
import { Slots } from "../../schedule/slots.ts";
import type { Order } from "../order.ts";

/** Follows what an apply is doing to each member, so that `on` can choose a host that is not in the middle of it. */
export class ApplyActivity implements Activity {
  private readonly underWay = new Set<number>();
  private readonly waiting = new Set<number | undefined>();
  private readonly outcomes = new Map<number, Outcome>();
  /** The changes of each member. Those that end an old machine are under its name and " (old)". */
  private readonly ofMember = new Map<string, Operation[]>();
  private readonly ofMachine = new Map<string, Operation[]>();
  private readonly healthy = new Map<string, boolean>();
  private readonly fates = new Map<string, "ends" | "gone">();
  private readonly turns = new Map<string, Slots>();

  constructor(
    private readonly plan: Plan,
    private readonly order: Order,
    /** Told when a step may have changed a value. */
    private readonly onChange: () => void,
  ) {
    for (const operation of order.operations.filter(isChange)) {
      const { task } = operation;
      if (task.kind === "undo" && !executes(operation)) continue;
      append(this.ofMember, this.memberOf(operation) + (endsOld(operation) ? " (old)" : ""), operation);
      if ("change" in task && task.change.address.mode === "managed" && !endsOld(operation))
        append(this.ofMachine, formatInstance(task.change.address), operation);
    }
    for (const { undo } of plan.runs)
      if (undo?.certain) this.fates.set(undo.record, undo.machineGone ? "gone" : "ends");
    for (const { rollout, health } of order.batched) {
      for (const member of rollout.members.filter((each) => health.passes(each) || health.fails(each))) {
        for (const operation of [...member.gates, ...member.paced])
          this.healthy.set(this.memberOf(operation), health.passes(member));
      }
    }
  }

  /** The runs and undos of a block whose `on` is its own group take turns. So do those where that is not known yet. */
  turnsFor({ task }: Operation): Slots | undefined {
    if (task.kind !== "run" && task.kind !== "undo") return undefined;
    const on = task.kind === "run" ? task.change.on : task.change.undo?.on;
    const takesTurns = on !== undefined && (on.group || on.hosts.length === 0);
    return takesTurns ? memo(this.turns, formatBlock(task.change.address), () => new Slots(1)) : undefined;
  }

  began(operation: Operation): void {
    this.underWay.add(operation.id);
  }

  settled(operation: Operation, outcome: Outcome): void {
    const { id, task } = operation;
    this.underWay.delete(id);
    this.outcomes.set(id, outcome);
    if (outcome === "skipped") return;
    if (isChange(operation) || task.kind === "read") this.onChange();
    const member = this.gated().get(operation);
    if (member !== undefined) this.healthy.set(member, outcome === "done");
    else if (
      isPaced(operation) &&
      isChange(operation) &&
      !endsOld(operation) &&
      this.healthy.has(this.memberOf(operation))
    )
      this.healthy.set(this.memberOf(operation), false);
  }

  isChanging(member: string, old: boolean): boolean {
    const changes = [
      ...(this.ofMember.get(`${member} (old)`) ?? []),
      ...(old ? [] : (this.ofMember.get(member) ?? [])),
    ];
    return changes.some((operation) => this.isUnderWay(operation));
  }

  isNew(member: string): boolean {
    return (this.ofMember.get(member) ?? []).some((each) => isFirstRun(each) && this.outcomes.get(each.id) !== "done");
  }

  isHealthy(member: string): boolean | undefined {
    return this.healthy.get(member);
  }

  machine(address: string): "changing" | "coming" | "made" | undefined {
    const changes = this.ofMachine.get(address) ?? [];
    if (changes.some((operation) => this.isUnderWay(operation))) return "changing";
    const making = changes.find(({ task }) => task.kind === "write" && task.change.action !== "update");
    const outcome = making && this.outcomes.get(making.id);
    return making && (outcome === undefined ? "coming" : outcome === "done" ? "made" : undefined);
  }

  fateOf(record: string): "ends" | "gone" | undefined {
    return this.fates.get(record);
  }

  async whileWaiting<T>({ id }: Step, wait: () => Promise<T>): Promise<T> {
    this.waiting.add(id);
    try {
      return await wait();
    } finally {
      this.waiting.delete(id);
    }
  }

  private isUnderWay({ id }: Operation): boolean {
    return this.underWay.has(id) && !this.waiting.has(id);
  }

  /** The name of the member that each gate, and each further try of one, asks about. */
  private readonly gated = lazy(() => {
    const gates = this.order.rollouts.flatMap(({ members }) => members.flatMap((member) => member.gates));
    const tries = [...gates, ...this.order.sequences.rechecks.keys()];
    return new Map(tries.map((operation) => [operation, this.memberOf(operation)]));
  });

  private memberOf({ task }: Operation): string {
    const { members, ownership } = this.plan;
    if (task.kind === "undo") return task.change.undo?.member.name ?? "";
    const id =
      "change" in task ? formatInstance(task.change.address) : "key" in task ? task.block.instanceId(task.key) : "";
    return members.get(id)?.name ?? (task.kind === "delete" ? ownership.former : ownership.present).get(id) ?? id;
  }
}

function endsOld({ task }: Operation): boolean {
  if (task.kind === "undo") return task.change.undo !== undefined && isLate(task.change.undo);
  return task.kind === "delete" && deletesLate(task.change);
}
