import { components } from "../../config/graph/components.ts";
import { append } from "../model/maps.ts";
import { waitsOf } from "../order/acyclic.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import { isPaced } from "../order/pacing.ts";
import { heldGates, type RolloutMember } from "./model.ts";

/** The operation graph with each group, and each cycle through groups, drawn together into one component. */
export class Condensed {
  /** A component's number is higher than that of every component that it waits for. */
  private readonly numbers: Int32Array;
  readonly components: Operation[][] = [];

  constructor({ operations }: OperationGraph, groups: Iterable<readonly Operation[]>) {
    const ring = new Map<number, number>();
    for (const group of groups)
      for (const [index, { id }] of group.entries()) ring.set(id, (group.at(index - 1) ?? { id }).id);
    this.numbers = components(operations.length, (id) => [...waitsOf(operations[id]), ring.get(id) ?? id]);
    for (const operation of operations) {
      const number = this.of(operation);
      this.components[number] ??= [];
      this.components[number].push(operation);
    }
  }

  of(operation: Operation | number | undefined): number {
    return this.numbers[typeof operation === "number" ? operation : (operation?.id ?? -1)] ?? -1;
  }
}

export interface Pass {
  readonly member: RolloutMember;
  readonly pass: number;
  readonly operations: Operation[];
}

/** Work of one member that is kept in one batch if it can be. */
interface Unit {
  readonly member: RolloutMember;
  readonly operations: Operation[];
}

/** How far the waits of a component reach: the last pass, and the one team that they need in it, if it is just one. */
interface Reached {
  readonly pass: number;
  readonly team: number | "several" | undefined;
}

const NOTHING: Reached = { pass: 0, team: undefined };

/**
 * Divides each member's work into passes. Nearly always there is one. Members whose work waits for one another's, as
 * when each needs a key that all the others make first, are visited once for each such step.
 */
export function dividePasses(
  graph: OperationGraph,
  members: readonly RolloutMember[],
  isDown: (member: RolloutMember) => boolean,
): Pass[] {
  // That an old machine waits for other members is no reason for the work on a shifted or dead host to.
  const apart = new Set(
    members.filter((member) => member.rekeyed || (isDown(member) && retiresAfterOthers(graph, member))),
  );
  const first = members.flatMap((member) => unitsOf(member, apart.has(member)));
  const knotted = new Set(tangledAmong(graph, first).tangled.map(({ member }) => member));
  if (knotted.size === 0) return first.map((unit) => ({ ...unit, pass: 0 }));
  const units = members.flatMap((member) => unitsOf(member, apart.has(member) || knotted.has(member)));
  const { whole, tangled, free } = tangledAmong(graph, units);
  const passOf = tangled.length > 0 ? numberPasses(graph, whole, tangled, free) : () => 0;
  return [...free.map((unit) => ({ ...unit, pass: 0 })), ...tangled.flatMap((unit) => passesOf(unit, passOf))];
}

function retiresAfterOthers({ operations }: OperationGraph, member: RolloutMember): boolean {
  const reached = new Set(member.late.keys());
  for (const operation of reached) {
    const { pacing, task } = operation;
    if (pacing && pacing.member !== member && (isPaced(operation) || task.kind === "verify")) return true;
    for (const before of waitsOf(operation).flatMap((id) => operations[id] ?? [])) reached.add(before);
  }
  return false;
}

function unitsOf(member: RolloutMember, retiresApart: boolean): Unit[] {
  const late = retiresApart ? [...member.late.keys()] : [];
  const rest = [...member.paced.filter((operation) => !late.includes(operation)), ...heldGates(member)];
  return [rest, late].filter(({ length }) => length > 0).map((operations) => ({ member, operations }));
}

/** Tells the units that wait for one another from the rest. */
function tangledAmong(
  graph: OperationGraph,
  units: readonly Unit[],
): { whole: Condensed; tangled: Unit[]; free: Unit[] } {
  const whole = new Condensed(
    graph,
    units.map(({ operations }) => operations),
  );
  const sharing = new Map<number, Unit[]>();
  for (const unit of units) append(sharing, whole.of(unit.operations[0]), unit);
  const groups = [...sharing.values()];
  return {
    whole,
    tangled: groups.filter(({ length }) => length > 1).flat(),
    free: groups.filter(({ length }) => length === 1).flat(),
  };
}

/** An operation is in the pass after the last of another team that it waits for. A team must share a batch anyway. */
function numberPasses(
  graph: OperationGraph,
  whole: Condensed,
  tangled: readonly Unit[],
  free: readonly Unit[],
): (operation: Operation) => number {
  const parts = new Condensed(graph, [
    ...free.map(({ operations }) => operations),
    ...new Set(tangled.map(({ member }) => member.inseparable)),
  ]);
  const teams = new Map<Operation, number>();
  for (const { member, operations } of tangled) {
    const team = member.inseparable.length > 0 ? parts.of(member.inseparable[0]) : -1 - member.id;
    for (const operation of operations) teams.set(operation, team);
  }
  const reached: Reached[] = [];
  for (const [number, operations] of parts.components.entries()) {
    const before = operations
      .flatMap((operation) =>
        waitsOf(operation).filter((id) => parts.of(id) !== number && whole.of(id) === whole.of(operation)),
      )
      .reduce((furthest, id) => further(furthest, reached[parts.of(id)] ?? NOTHING), NOTHING);
    const [first, second] = new Set(operations.flatMap((operation) => teams.get(operation) ?? []));
    const team = second === undefined ? first : "several";
    const isNextPass = before.team !== undefined && (team === "several" || before.team !== team);
    reached[number] = team === undefined ? before : { pass: before.pass + Number(isNextPass), team };
  }
  return (operation) => reached[parts.of(operation)]?.pass ?? 0;
}

function further(left: Reached, right: Reached): Reached {
  if (left.team === undefined || right.team === undefined) return left.team === undefined ? right : left;
  if (left.pass !== right.pass) return left.pass > right.pass ? left : right;
  return left.team === right.team ? left : { pass: left.pass, team: "several" };
}

/** A gate never waits for a later pass than the last change that it guards. If it would have to, the plan is refused. */
function passesOf({ member, operations }: Unit, passOf: (operation: Operation) => number): Pass[] {
  const byPass = new Map<number, Operation[]>();
  const gates = operations.filter((operation) => member.gates.includes(operation));
  for (const operation of operations) if (!gates.includes(operation)) append(byPass, passOf(operation), operation);
  const numbers = [...byPass.keys()].sort((left, right) => left - right);
  for (const gate of gates) {
    const earliest = Math.max(...[gate, ...(member.inseparable.includes(gate) ? [] : member.guarded)].map(passOf));
    append(byPass, numbers.find((pass) => pass >= earliest) ?? numbers.at(-1) ?? 0, gate);
  }
  return Array.from(byPass, ([pass, own]) => ({ member, pass, operations: own }));
}
