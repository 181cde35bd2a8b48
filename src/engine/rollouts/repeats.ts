import type { BlockNode } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import { append, memo } from "../model/maps.ts";
import type { Operation, OperationGraph, Task } from "../order/operations.ts";
import { isPaced } from "../order/pacing.ts";
import { type Batched, isMendedTogether } from "./batches.ts";
import { type Batch, changesOf, needsBatch, type Rollout, type RolloutMember, type Turn, type Visit } from "./model.ts";
import { newcomersIn } from "./moments.ts";
import { isCreation, nodeOf, runOf } from "./operation-kinds.ts";
import { changesLists, isRepeatable, type PeerLists } from "./peer-lists.ts";
import { batchSizes } from "./settings.ts";

/** Orders what reads a peer list in one rollout, and adds the operations that do it again. */
export class Repeats {
  /** All that is given the group as it is at the moment. */
  readonly momentary: Set<Operation>;
  /** The creations, in batches not yet ordered, of what has no old values to go by. */
  private readonly missing: Set<Operation>;
  /** The latest repeat of each operation. */
  private readonly latest = new Map<Operation, Operation>();

  constructor(
    private readonly graph: OperationGraph,
    private readonly peers: PeerLists,
    rollout: Rollout,
  ) {
    this.momentary = new Set([...peers.readers, ...peers.lists]);
    const absent = newcomersIn(rollout);
    this.missing = new Set(
      rollout.members.flatMap((member) => (absent.has(member) ? [] : member.paced.filter(isCreation))),
    );
    for (const operation of this.momentary)
      for (const creation of this.missing) if (reads(operation, creation)) operation.after.push(creation.id);
  }

  get hurried(): readonly Operation[] {
    return this.peers.hurried;
  }

  get hasLists(): boolean {
    return this.peers.lists.length > 0;
  }

  /** Adds the batches in which members are told of the addresses that came after their turn. */
  withRepeats(batched: Batched): Batched {
    const { rollout, batches, health } = batched;
    const last = batches.at(-1);
    // Members that are mended together take turns, so they do not see one another's new values.
    const current = last && isMendedTogether(last, health) && last.visits.length > 1 ? [] : last?.visits;
    const lastOnes = new Set(current?.flatMap(({ operations }) => operations));
    const members = rollout.members.toSorted(
      (left, right) => Number(health.goesLast(left)) - Number(health.goesLast(right)),
    );
    const visits = members.flatMap((member): Visit[] => {
      const stale = changesOf(member).filter((run) => this.peers.readers.has(run) && !lastOnes.has(run));
      const operations = this.repeatRuns(member, stale);
      return operations.length > 0 ? [{ member, kind: "repeating", pass: 0, operations }] : [];
    });
    const possible = new Set(rollout.members.filter(needsBatch).length > 1 ? this.peers.possibleReaders : []);
    const repeated = [
      ...visits.flatMap(({ operations }) => operations),
      ...rollout.members.flatMap((member) =>
        runsReading(
          member,
          changesOf(member).filter((run) => possible.has(run)),
        ),
      ),
    ];
    return {
      ...batched,
      batches: [...batches, ...pack(rollout, visits, batches.length)],
      repeated: labelsOf(repeated),
    };
  }

  /** Gives the updates of the outside lists that this batch needs. `drains` take its members out of service. */
  order(turns: readonly Turn[], start: Operation, drains: readonly Operation[]): Operation[] {
    this.awaitOwnBatch(turns);
    for (const change of turns.flatMap((turn) => turn.changes)) this.missing.delete(change);
    const changing = turns.filter(
      ({ member, kind }) => kind !== "retiring" && kind !== "repeating" && changesLists(member),
    );
    if (changing.length === 0) return [];
    const { graph } = this;
    const changes = turns.flatMap((turn) => turn.changes);
    const ends = changing.flatMap(({ member, changes: own }) =>
      own.filter((change) => member.role === "leaving" || member.late.has(change)),
    );
    const updates: Operation[] = [];
    for (const list of this.peers.lists) {
      if ([...this.missing].some((creation) => reads(list, creation))) continue;
      if (!this.latest.has(list)) for (const drain of drains) graph.preferFirst(list, drain);
      const update = this.repeat(list);
      update.after.push(start.id, ...drains.map(({ id }) => id));
      for (const earlier of updates) if (reads(update, earlier)) update.after.push(earlier.id);
      for (const change of changes) if (reads(update, change)) update.after.push(change.id);
      const followers = [...ends, ...turns.flatMap(({ operations }) => operations.filter((each) => reads(each, list)))];
      for (const follower of followers) graph.preferFirst(follower, update);
      updates.push(update);
    }
    for (const { operations } of changing) operations.push(...updates);
    return updates;
  }

  /** What follows the rollout sees the results of the repeats. */
  finish(): void {
    const { graph } = this;
    const byNode = new Map<BlockNode | undefined, Operation[]>();
    for (const repeat of this.latest.values()) append(byNode, nodeOf(repeat), repeat);
    const joins = Array.from(byNode, ([node, repeats]) => [node, graph.join("repeats done", repeats)] as const);
    const lists = new Set(this.peers.lists.map(nodeOf));
    for (const operation of joins.length > 0 ? graph.operations : []) {
      const { task } = operation;
      const node = task.kind === "evaluate" ? task.node : nodeOf(operation);
      if (!node || isPaced(operation) || this.momentary.has(operation) || task.kind === "recheck") continue;
      for (const [repeated, join] of joins) {
        if (!repeated || !referredBlocks(node).has(repeated)) continue;
        // It happens only once, so with an earlier state of the list it would stay wrong.
        const isFinal = lists.has(repeated) && this.peers.followers.has(operation);
        if (isFinal) operation.after.push(join.id);
        else graph.prefer(operation, join);
      }
    }
  }

  notes({ rollout, batches, repeated }: Batched): string[] {
    const visits = batches.flatMap(({ kind, visits }) => (kind === "repeating" ? visits : []));
    const certain = new Set(labelsOf(visits.flatMap(({ operations }) => operations)));
    return [
      ...repeated.map((label) =>
        certain.has(label)
          ? `${label} sees the other members as they are when its batch comes. After the last change it runs again, in batches, where its inputs have changed since.`
          : `If a member turns out to be down, ${label} runs there first, and again once the values of the others are known.`,
      ),
      ...labelsOf(this.hurried).map(
        (label) => `${label} runs within the batch of a member that is rebuilt, before the others have its new values.`,
      ),
      ...labelsOf(this.peers.lists).map(
        (label) => `${label} lists the members of ${rollout.name}, and is updated in each batch that changes them.`,
      ),
    ];
  }

  /** Each comes after those that it reads. */
  private repeatRuns(member: RolloutMember, stale: readonly Operation[]): Operation[] {
    const repeats = runsReading(member, stale).map((run) => this.repeat(run));
    for (const repeat of repeats) for (const other of repeats) if (reads(repeat, other)) repeat.after.push(other.id);
    return repeats;
  }

  private repeat(operation: Operation): Operation {
    const repeat = this.graph.add(`${operation.label} again`, repeatedTask(operation.task));
    repeat.after.push((this.latest.get(operation) ?? operation).id);
    repeat.pacing = operation.pacing && { ...operation.pacing, kind: "paced" };
    this.latest.set(operation, repeat);
    this.momentary.add(repeat);
    return repeat;
  }

  /** The members of one batch see one another's new values. */
  private awaitOwnBatch(turns: readonly Turn[]): void {
    const { graph } = this;
    const readers = turns.flatMap(({ operations }) => operations).filter((each) => this.peers.readers.has(each));
    const joins = new Map<BlockNode | undefined, Operation>();
    for (const reader of turns.length > 1 ? readers : []) {
      const sources = memo(joins, nodeOf(reader), () => {
        const join = graph.join("values of the batch");
        for (const change of turns.flatMap(({ changes }) => changes))
          if (reads(reader, change) && (change.task.kind === "write" || change.pacing?.member.rebuilt))
            join.afterAny.push(change.id);
        return join;
      });
      graph.prefer(reader, sources);
    }
  }
}

function reads(operation: Operation, other: Operation): boolean {
  const [node, read] = [nodeOf(operation), nodeOf(other)];
  return node !== undefined && read !== undefined && referredBlocks(node).has(read);
}

/** These runs of a member, and its other runs that read them. */
function runsReading(member: RolloutMember, stale: readonly Operation[]): Operation[] {
  return changesOf(member).filter(
    (run) => runOf(run) && isRepeatable(run) && stale.some((each) => each === run || reads(run, each)),
  );
}

function labelsOf(operations: readonly Operation[]): string[] {
  return [...new Set(operations.flatMap((operation) => nodeOf(operation)?.label ?? []))];
}

function repeatedTask(task: Task): Task {
  if (task.kind !== "run") return task;
  const reason = { kind: "inputs-unknown" } as const;
  return { ...task, change: { ...task.change, action: "may-run", reason, undo: undefined, identityUnknown: false } };
}

function pack(rollout: Rollout, visits: readonly Visit[], first: number): Batch[] {
  const sizeOf = batchSizes(rollout);
  const batches: Batch[] = [];
  for (let at = 0; at < visits.length; ) {
    const size = sizeOf(first + batches.length, false);
    batches.push({ kind: "repeating", visits: visits.slice(at, at + size) });
    at += size;
  }
  return batches;
}
