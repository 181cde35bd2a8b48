import { formatInstance } from "../../addresses/address.ts";
import { append } from "../model/maps.ts";
import type { RolloutSummary } from "../model/plan.ts";
import { waitsOf } from "../order/acyclic.ts";
import type { OperationGraph } from "../order/operations.ts";
import type { Health } from "./health.ts";
import { owesAfter } from "./member-hooks.ts";
import {
  BATCH_KINDS,
  type Batch,
  type BatchKind,
  needsBatch,
  type Rollout,
  type RolloutMember,
  takesDown,
  type Visit,
} from "./model.ts";
import { Condensed, dividePasses, type Pass } from "./passes.ts";
import { batchSizes } from "./settings.ts";

export interface Batched {
  readonly rollout: Rollout;
  readonly health: Health;
  readonly batches: readonly Batch[];
  /** The labels of the provisioners that may run twice on a member, because they read a peer list. */
  readonly repeated: readonly string[];
}

/** Puts the members in batches, in an order that every required wait agrees with if there is such an order. */
export function intoBatches(graph: OperationGraph, healths: ReadonlyMap<Rollout, Health>): Batched[] {
  const members = [...healths.keys()].flatMap((rollout) => rollout.members).filter(needsBatch);
  const isDown = (member: RolloutMember): boolean => healths.get(member.rollout)?.conditionOf(member) !== "up";
  const visits = (members.length > 0 ? dividePasses(graph, members, isDown) : []).map((pass) => ({
    ...pass,
    kind: kindOf(pass, healths.get(pass.member.rollout)),
  }));
  // A member is in service without what follows its gate.
  const completes = ({ member, operations, pass }: Visit): boolean =>
    pass > 0 && !operations.every((operation) => member.afterGate.has(operation));
  const revisited = new Set(visits.filter(completes).map(({ member }) => member));
  const placeOf = ({ member, pass }: Visit): number => {
    const health = healths.get(member.rollout);
    if (health?.isPressing(member)) return -1;
    // One that is rebuilt over two passes is not whole in between, so it ends the one and begins the other.
    if (member.rebuilt && revisited.has(member)) return pass > 0 ? -1 : 3;
    // A member that a partial plan cannot put back into service would be out during every later batch.
    return member.leftOut && member.rollout.hasHooks ? 2 : Number(health?.goesLast(member));
  };
  const turns = new Map<Rollout, Visit[][]>();
  for (const together of visits.length > 0 ? inOrder(graph, visits, placeOf) : []) {
    const byRollout = new Map<Rollout, Visit[]>();
    for (const visit of together) append(byRollout, visit.member.rollout, visit);
    for (const [rollout, turn] of byRollout) append(turns, rollout, turn);
  }
  return Array.from(healths, ([rollout, health]) => ({
    rollout,
    health,
    batches: pack(rollout, health, turns.get(rollout) ?? []),
    repeated: [],
  }));
}

function kindOf({ member, operations }: Pass, health: Health | undefined): BatchKind {
  const condition = health?.conditionOf(member) ?? "up";
  if (member.role === "leaving") return condition === "up" ? "leaving" : "leaving down";
  if (operations.every((operation) => member.late.has(operation) || member.gates.includes(operation)))
    return "retiring";
  return condition === "up" ? member.role : condition;
}

/**
 * By kind, by pass, the pressing first and the leader last, then in key order, except that whatever a visit waits for
 * comes just before it. Visits that wait for one another are given together.
 */
function inOrder(graph: OperationGraph, visits: readonly Visit[], placeOf: (visit: Visit) => number): Visit[][] {
  const places = new Map(visits.map((visit) => [visit, placeOf(visit)]));
  const wanted = visits.toSorted(
    (left, right) =>
      BATCH_KINDS.indexOf(left.kind) - BATCH_KINDS.indexOf(right.kind) ||
      left.pass - right.pass ||
      (places.get(left) ?? 0) - (places.get(right) ?? 0) ||
      keyOrder(left.member) - keyOrder(right.member),
  );
  const condensed = new Condensed(
    graph,
    visits.map(({ operations }) => operations),
  );
  const { components } = condensed;
  const within = new Map<number, Visit[]>();
  const urgency = new Int32Array(components.length).fill(wanted.length);
  for (const [rank, visit] of wanted.entries()) {
    const number = condensed.of(visit.operations[0]);
    append(within, number, visit);
    urgency[number] = Math.min(urgency[number] ?? rank, rank);
  }
  const awaited = components.map((operations, number) =>
    operations
      .flatMap(waitsOf)
      .map((id) => condensed.of(id))
      .filter((other) => other !== number),
  );
  const depth = new Int32Array(components.length);
  for (const [number, others] of awaited.entries())
    depth[number] = others.reduce((most, other) => Math.max(most, depth[other] ?? 0), 0) + Number(within.has(number));
  for (let number = components.length - 1; number >= 0; number--) {
    for (const other of awaited[number] ?? []) urgency[other] = Math.min(urgency[other] ?? 0, urgency[number] ?? 0);
  }
  const by = (measure: Int32Array, left: number, right: number): number => (measure[left] ?? 0) - (measure[right] ?? 0);
  return [...within]
    .sort(([left], [right]) => by(urgency, left, right) || by(depth, left, right))
    .map(([, together]) => together);
}

/** Where a balancer's list follows each batch, a `count` shrinks from its end, so that no other member moves up in it. */
function keyOrder({ id, memberships, role, rollout }: RolloutMember): number {
  return role === "leaving" && rollout.hasHooks && typeof memberships[0]?.key === "number" ? -id : id;
}

/** A gate over the whole group passes for none of the members that are down until all of them are back. */
export function isMendedTogether({ kind }: Batch, health: Health): boolean {
  return kind === "broken" && health.blind;
}

/** Members that are down and wait for one another, as when their hosts trade keys, share a batch of any size. */
export function isOverfull({ visits }: Batch, size: number): boolean {
  return visits.filter(({ kind }) => kind === "broken" || kind === "down").length > size;
}

function pack(rollout: Rollout, health: Health, turns: readonly (readonly Visit[])[]): Batch[] {
  const batches: { kind: BatchKind; visits: Visit[] }[] = [];
  const sizes = batchSizes(rollout);
  const sizeOf = (index: number, { member }: Visit): number => sizes(index, member.role === "leaving");
  const fits = (visit: Visit, count: number): boolean => {
    const batch = batches.at(-1);
    const first = batch?.visits[0];
    if (!batch || !first || first.pass !== visit.pass) return false;
    const size = sizeOf(batches.length - 1, visit);
    const hasRoom = batch.visits.length + count <= size;
    // One that merely lacks more than the others is in service, and does not go with one whose run failed.
    if (batch.kind === "unfinished" && health.isPressing(first.member) !== health.isPressing(visit.member))
      return false;
    if (takesDown(batch.kind) && health.goesLast(first.member) !== health.goesLast(visit.member)) return false;
    if (!isMendedTogether(batch, health)) return batch.kind === visit.kind && hasRoom;
    return visit.kind === "broken" || (visit.kind === "joining" && hasRoom);
  };
  for (const turn of turns) {
    const [first] = turn;
    if (!first) continue;
    const stay = turn.filter(({ member }) => member.role !== "leaving");
    const isDown = stay.every(({ kind }) => kind === "broken" || kind === "down");
    const last = batches.at(-1);
    // A member that has to precede a broken one could not pass its gate without it.
    const needsIt = health.blind && first.kind === "broken" && (last?.kind === "staying" || last?.kind === "down");
    if (needsIt && last.visits.length + turn.length <= sizeOf(batches.length - 1, first)) last.kind = "broken";
    if (fits(first, turn.length)) last?.visits.push(...turn);
    else if (isDown || stay.length <= sizeOf(batches.length, stay[0] ?? first))
      batches.push({ kind: first.kind, visits: [...turn] });
    // In batches of their own these wait for one another, which the plan reports with the chain.
    else for (const visit of turn) batches.push({ kind: visit.kind, visits: [visit] });
  }
  return batches;
}

export function namesIn({ visits }: Batch): string[] {
  return visits.map(
    ({ member, kind }) => member.name + (kind === "retiring" ? " (old)" : kind === "repeating" ? " (again)" : ""),
  );
}

export function summarise({ rollout, batches, repeated }: Batched): RolloutSummary {
  const { name, groupGates, maxFailures, members, soakMs } = rollout;
  const gates = [...rollout.gates, ...groupGates.flatMap(({ task }) => ("block" in task ? task.block.id : []))];
  const unpaced = members
    .flatMap((member) => member.unpaced)
    .flatMap(({ task }) => (task.kind === "run" ? formatInstance(task.change.address) : []));
  const ahead = members.filter((member) => member.ahead.length > 0).map((member) => member.name);
  const owed = members.filter(owesAfter).map((member) => member.name);
  const hooks = [...rollout.hooks];
  return { name, gates, hooks, owed, soakMs, maxFailures, ahead, batches: batches.map(namesIn), unpaced, repeated };
}
