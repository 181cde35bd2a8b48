import type { Operation, OperationGraph } from "../order/operations.ts";
import { type Batched, isMendedTogether, isOverfull } from "./batches.ts";
import { addGroupChecks, type GroupCheck, isGroupChecked } from "./group-gates.ts";
import { HookOrder, type HookStep } from "./hook-order.ts";
import { owesAfter } from "./member-hooks.ts";
import { type Batch, isChanged, type Rollout, type RolloutMember, type Turn, takesDown, type Visit } from "./model.ts";
import { type Recheck, Rechecks } from "./rechecks.ts";
import type { Repeats } from "./repeats.ts";
import { batchSizes } from "./settings.ts";

/** The operation that lets a batch start, and what it goes by. */
export interface BatchStart {
  readonly batched: Batched;
  readonly index: number;
  /** The members that have had their turn since the last start, each with the operations of that turn. */
  readonly finished: readonly (readonly [RolloutMember, readonly Operation[]])[];
  readonly rechecks: readonly Recheck[];
  readonly groupChecks: readonly GroupCheck[];
}

/** A rollout is nothing but edges: each batch starts after the one before it, with its gates, is over. */
export class Sequences {
  readonly starts = new Map<Operation, BatchStart>();
  readonly rechecks: ReadonlyMap<Operation, Recheck>;
  private readonly tries: Rechecks;
  /** The batch that each held operation waits for. */
  readonly batchOf = new Map<Operation, { readonly rollout: string; readonly index: number }>();

  readonly groupChecks = new Map<Operation, GroupCheck>();
  readonly hooks = new Map<Operation, HookStep>();

  constructor(
    private readonly graph: OperationGraph,
    readonly repeats: ReadonlyMap<Rollout, Repeats>,
  ) {
    this.tries = new Rechecks(graph);
    this.rechecks = this.tries.all;
  }

  add(batched: Batched, hostCheck: Operation | undefined): void {
    const { graph } = this;
    const { rollout, batches, health } = batched;
    const hooks = new HookOrder(graph, batched, this.repeats.get(rollout), (member) =>
      member.gates.map((gate) => this.tries.again(member, gate, "pass").operation),
    );
    const newcomers = rollout.members.filter((member) => member.ahead.length > 0);
    const ahead = graph.join(`new members of ${rollout.name}`);
    for (const member of rollout.members) for (const gate of member.gates) gate.after.push(ahead.id);
    const firstUp = batches.findIndex(({ kind }) => kind !== "leaving down");
    const guarded = batches.findIndex(({ visits }) => visits.some(({ member }) => !health.mayGoDespiteOthers(member)));
    // Behind a barrier, the members that go ahead can pass their gates only once an earlier pass is over.
    const passOf = (index: number): number | undefined => batches[index]?.visits[0]?.pass;
    const awaitsNewcomers = (index: number): boolean =>
      guarded >= 0 && (index === guarded || (index > guarded && passOf(index) !== passOf(index - 1)));

    for (const member of newcomers) hooks.afterAlone(member, member.gates);
    const owing = rollout.members.filter((each) => owesAfter(each) && !isChanged(each) && each.ahead.length === 0);
    const makingOf = (member: RolloutMember, withGates: boolean): Operation[] => [
      ...member.unpaced,
      ...member.ahead,
      ...(withGates && member.ahead.length > 0 ? member.gates : []),
      ...(hooks.entries.get(member) ?? []),
    ];

    const sizeOf = batchSizes(rollout);
    let start = hostCheck;
    let over: Operation | undefined;
    let finished: BatchStart["finished"] = [];
    let turns: Turn[] = [];
    let soaks: GroupCheck[] = [];
    for (const [index, batch] of batches.entries()) {
      const next = graph.add(`batch ${index + 1} of ${rollout.name}`, { kind: "batch" });
      const groupChecks = isGroupChecked(batched, index) ? this.checkGroup(rollout, turns, false) : [];
      const ready = groupChecks.length > 0 ? graph.join(`${next.label} due`) : next;
      const rechecks = this.tries.add(
        [...membersOf(batches[index - 2]), ...(awaitsNewcomers(index - 1) ? newcomers : [])],
        "previous",
        start,
        over,
      );
      if (index === guarded) {
        const guards = this.tries.guards(health.blocking, start, over, ahead);
        const returns = owing.map((member) => {
          const own = guards.filter((guard) => guard.member === member).map(({ operation }) => operation);
          return [member, hooks.afterAlone(member, own)] as const;
        });
        rechecks.push(...guards);
        finished = [...finished, ...returns];
        ready.afterAny.push(...returns.flatMap(([, afters]) => afters.map(({ id }) => id)));
      }
      if (awaitsNewcomers(index)) {
        finished = [...finished, ...newcomers.map((member) => [member, [...member.ahead, ...member.gates]] as const)];
        for (const operation of newcomers.flatMap(({ gates }) => gates)) graph.prefer(ready, operation, "afterAny");
      }
      // A new member may be the successor of one that served, and is not back before its other runs are done.
      const beginsToTakeDown = takesDown(batch.kind) && batch.kind !== batches[index - 1]?.kind;
      const beginsToLeave = beginsToTakeDown && batch.kind === "leaving";
      const making = (beginsToTakeDown ? rollout.members : []).map(
        (member) => [member, makingOf(member, beginsToLeave)] as const,
      );
      finished = [...finished, ...making];
      for (const operation of making.flatMap(([, operations]) => operations)) {
        // Growing before shrinking matters more than Terraform's habit of deleting before it updates.
        if (beginsToLeave) graph.preferFirst(ready, operation, "afterAny");
        else graph.prefer(ready, operation, "afterAny");
      }
      if (start) ready.after.push(start.id);
      if (index === firstUp) ready.after.push(ahead.id);
      ready.afterAny.push(...[over ?? [], ...rechecks.map(({ operation }) => operation)].flat().map(({ id }) => id));
      if (ready !== next) next.after.push(ready.id);
      for (const { operation } of groupChecks) {
        operation.after.push(ready.id);
        next.afterAny.push(operation.id);
      }
      this.starts.set(next, { batched, index, finished, rechecks, groupChecks: [...soaks, ...groupChecks] });
      turns = this.turnsOf(batched, index, next, hooks);
      soaks = rollout.soakMs > 0 && batch.kind !== "leaving down" ? this.soak(batched, index, turns, next) : [];
      finished = turns.map(({ member, operations }) => [member, operations]);
      const size = sizeOf(index, false);
      if (isMendedTogether(batch, health) || isOverfull(batch, size)) this.mendTogether(batched, batch, size);
      start = next;
      over = graph.join(`batch ${index + 1} of ${rollout.name} over`);
      for (const [, operations] of finished) for (const { id } of operations) over.afterAny.push(id);
      for (const { operation } of soaks) over.afterAny.push(operation.id);
      // The quorum that new members and unchanged ones wait for may need one that is being mended.
      if (guarded < 0 || index < guarded)
        for (const gate of [...newcomers, ...health.blocking].flatMap(({ gates }) => gates))
          graph.prefer(gate, over, "afterAny");
      if (batch.kind === "leaving down") this.admitAfter(batched, finished);
    }
    for (const member of newcomers) for (const operation of member.ahead) graph.prefer(ahead, operation, "afterAny");
    if (start && over) this.tries.end(batched, start, over);
    const last = [start ?? [], ...newcomers.map((member) => makingOf(member, true))].flat();
    this.endWithGroupGates(rollout, turns, last);
    for (const member of guarded < 0 ? owing : []) hooks.afterAlone(member, member.gates);
    hooks.finish();
    for (const [operation, step] of hooks.steps) this.hooks.set(operation, step);
    this.repeats.get(rollout)?.finish();
    hooks.drainLate();
  }

  private turnsOf({ rollout, batches }: Batched, index: number, start: Operation, hooks: HookOrder): Turn[] {
    const place = { rollout: rollout.name, index };
    const turns = (batches[index]?.visits ?? []).map((visit) => this.hold(visit, start));
    const drains = hooks.before(turns, start);
    this.repeats.get(rollout)?.order(turns, start, drains);
    hooks.after(turns, start, index);
    for (const operation of turns.flatMap(({ operations }) => operations)) this.batchOf.set(operation, place);
    return turns;
  }

  /** Keeps trying the gates once the batch is in service. Old machines stay until that is over. */
  private soak(batched: Batched, index: number, turns: readonly Turn[], start: Operation): GroupCheck[] {
    const { graph } = this;
    const isEarly = ({ member, operations }: Turn): Operation[] => operations.filter((each) => !member.late.has(each));
    const checks = isGroupChecked(batched, index + 1) ? this.checkGroup(batched.rollout, turns, true) : [];
    const inService = graph.join(`batch ${index + 1} of ${batched.rollout.name} in service`, [start]);
    for (const operation of turns.flatMap(isEarly)) inService.afterAny.push(operation.id);
    const required = batched.rollout.maxFailures === 0 ? turns.flatMap(isEarly) : [];
    for (const { operation } of checks) operation.after.push(inService.id, ...required.map(({ id }) => id));
    for (const turn of turns.filter(({ kind }) => kind !== "retiring")) {
      const { member, operations } = turn;
      const soaks =
        turn.gates.length > 0 ? member.gates.map((gate) => this.tries.again(member, gate, "soak").operation) : [];
      for (const soak of soaks) soak.after.push(inService.id, ...isEarly(turn).map(({ id }) => id));
      for (const end of operations.filter((each) => member.late.has(each)))
        for (const soak of [...soaks, ...checks.map(({ operation }) => operation)]) graph.prefer(end, soak);
      operations.push(...soaks);
    }
    return checks;
  }

  private checkGroup(rollout: Rollout, turns: readonly Turn[], soaks: boolean): GroupCheck[] {
    const [members, batch] = [turns.map(({ member }) => member), turns.flatMap(({ operations }) => operations)];
    const checks = addGroupChecks(this.graph, { rollout, members, batch, soaks });
    for (const check of checks) this.groupChecks.set(check.operation, check);
    for (const [at, { operation }] of turns.length === 0 ? checks.entries() : [])
      this.tries.awaitNeeds(operation, rollout.groupGates[at]);
    return checks;
  }

  /** After the last batch, a gate of the whole group has its own place in the order. */
  private endWithGroupGates(rollout: Rollout, turns: readonly Turn[], last: readonly Operation[]): void {
    const [members, batch] = [turns.map(({ member }) => member), turns.flatMap(({ operations }) => operations)];
    for (const operation of rollout.groupGates) {
      this.graph.preferFirst(operation, this.graph.join(`rollout of ${rollout.name} over`, [...last, ...batch]));
      this.groupChecks.set(operation, { operation, rollout, members, batch, soaks: false });
    }
  }

  private hold({ member, operations, kind }: Visit, start: Operation): Turn {
    const { graph } = this;
    const gates = kind === "repeating" || (isChanged(member) && member.ahead.length === 0) ? member.gates : [];
    const changes = operations.filter((operation) => !gates.includes(operation));
    if (member.rebuilt && kind !== "repeating") this.prepareReturn(member, changes);
    for (const operation of operations) operation.after.push(start.id);
    for (const gate of operations.filter((operation) => gates.includes(operation))) {
      for (const change of changes) if (!member.late.has(change)) graph.prefer(gate, change);
    }
    const elsewhere =
      kind === "leaving" || kind === "leaving down" ? [] : gates.filter((gate) => !operations.includes(gate));
    const standIns = elsewhere.map((gate) => this.tries.again(member, gate, "pass").operation);
    for (const standIn of standIns) standIn.after.push(...changes.map(({ id }) => id));
    const tried = [...operations.filter((operation) => gates.includes(operation)), ...standIns];
    return { member, kind, changes, gates: tried, operations: [...operations, ...standIns] };
  }

  /** Members that may still be serving, and those that join one by one, take turns. The gates come once all are back. */
  private mendTogether({ rollout, health }: Batched, { visits }: Batch, size: number): void {
    const { graph } = this;
    const goesAtOnce = ({ member }: Visit): boolean =>
      health.isCertainlyDown(member) && !(rollout.paceNew && health.hasYetToJoin(member));
    const doubtful = visits.filter((visit) => !goesAtOnce(visit));
    const turns = [visits.filter(goesAtOnce)];
    for (let at = 0; at < doubtful.length; at += size) turns.push(doubtful.slice(at, at + size));
    const isMend = (member: RolloutMember, operation: Operation): boolean =>
      !member.gates.includes(operation) && !member.late.has(operation) && !member.afterGate.has(operation);
    const takeTurns = (counts: typeof isMend): Operation => {
      let done = graph.join(`no member of ${rollout.name} mended`);
      for (const turn of turns) {
        const changes = turn.flatMap(({ member, operations }) => operations.filter((each) => counts(member, each)));
        for (const change of changes) graph.preferFirst(change, done);
        const next = graph.join(`members of ${rollout.name} mended`, [done]);
        for (const change of changes) graph.preferFirst(next, change);
        done = next;
      }
      return done;
    };
    const mended = takeTurns(isMend);
    // Where members wait for one another, not all of their changes can take turns. The runs that start them still do.
    takeTurns((member, operation) => isMend(member, operation) && member.guarded.includes(operation));
    for (const { member, operations } of visits)
      for (const gate of member.gates) if (operations.includes(gate)) graph.prefer(gate, mended, "afterAny");
  }

  /** A member is taken down only once all that it needs to come back is ready, such as a new image. */
  private prepareReturn(member: RolloutMember, changes: readonly Operation[]): void {
    const { graph } = this;
    const early = changes.filter((operation) => !member.late.has(operation) && !member.afterGate.has(operation));
    const ends = early.filter(({ task }) => task.kind === "undo" || task.kind === "delete");
    for (const needed of graph.neededBy(early.filter((operation) => !ends.includes(operation)))) {
      if (needed.pacing?.member !== member) for (const end of ends) graph.prefer(end, needed);
    }
  }

  /** A quorum system admits nobody while a member is missing, so no first run precedes the leaving of a dead one. */
  private admitAfter({ rollout }: Batched, finished: BatchStart["finished"]): void {
    const gone = this.graph.join(
      `dead members of ${rollout.name} gone`,
      finished.flatMap(([, operations]) => operations),
    );
    for (const { ahead, unpaced } of rollout.members) {
      for (const operation of [...ahead, ...unpaced])
        if (operation.task.kind === "run") this.graph.preferFirst(operation, gone);
    }
  }
}

function membersOf(batch: Batch | undefined): RolloutMember[] {
  return batch?.visits.map(({ member }) => member) ?? [];
}
