import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { upstreamBlocks } from "../../config/graph/upstream.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { rolloutOf } from "../model/block-config.ts";
import { deletesLate, type Plan, type RunChange } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { isLate } from "../order/work.ts";
import { everSucceeded } from "../runs/run-value.ts";
import type { GroupMember } from "./groups.ts";
import type { MemberRecord, Rollout, RolloutMember } from "./model.ts";
import { operationsOf } from "./pairing.ts";

export interface MemberSetting {
  readonly plan: Plan;
  readonly graph: ReferenceGraph;
  readonly rollout: Rollout;
  readonly vacated: ReadonlySet<string>;
  readonly id: number;
  readonly name: string;
  readonly gates: readonly Operation[];
}

/** Says what a member is in this apply, and how the rollout holds each operation on it. */
export function describeMember(member: GroupMember, setting: MemberSetting): RolloutMember {
  const { pair, memberships } = member;
  const { plan, rollout, gates } = setting;
  const operations = operationsOf(pair).filter((operation) => !gates.includes(operation));
  const changes = operations.filter(isChange);
  const undos = changes.filter(({ task }) => task.kind === "undo");
  const machines = new Set([...pair.former, ...pair.present].map(({ name }) => name));
  const onMachine = changes.filter(
    ({ task }) =>
      "change" in task && task.change.address.mode === "managed" && machines.has(formatInstance(task.change.address)),
  );
  const records = recordsOf(member, operations, plan);
  const isMade = onMachine.some(isCreation);
  const hasOwnRollout = memberships.some(({ address, stays }) => stays && address.mode === "managed");
  const isRolled = (operation: Operation): boolean =>
    memberships.some(({ block }) => "block" in operation.task && operation.task.block === block);

  const isInService =
    records.length > 0 || !hasOwnRollout
      ? records.some((each) => hasServed(each, hasOwnRollout, setting.graph))
      : !isMade && !changes.some(isFirstRun);
  const isTouched = undos.some(executes) || onMachine.some((operation) => !isCreation(operation));
  const role = !memberships.some(({ stays }) => stays) ? "leaving" : isInService || isTouched ? "staying" : "joining";
  const isMaking = (operation: Operation): boolean =>
    isCreation(operation) || isFirstRun(operation) || (operation.task.kind === "undo" && !executes(operation));
  const making = role === "joining" ? changes.filter(isMaking) : [];
  const rolledMaking = making.filter(
    (operation) => operation.task.kind !== "undo" && (hasOwnRollout || isRolled(operation)),
  );
  const unpaced = making.filter((operation) => !rolledMaking.includes(operation));
  const ahead = rollout.paceNew ? [] : rolledMaking;
  const held = changes.filter((operation) => !unpaced.includes(operation) && !ahead.includes(operation));
  const paced =
    role === "leaving" || held.some((operation) => operation.task.kind !== "undo" || executes(operation)) ? held : [];

  const late = new Map(
    paced.flatMap((operation) => lateMachineOf(operation, plan).map((machine) => [operation, machine] as const)),
  );
  const followsGate = ({ task }: Operation): boolean =>
    "block" in task &&
    gates.some((gate) => "block" in gate.task && upstreamBlocks(task.block.node).has(gate.task.block.node));
  const afterGate = new Set(operations.filter(followsGate));
  const takenDown = paced.filter(
    (operation) =>
      !late.has(operation) &&
      (executes(operation) || (operation.task.kind === "delete" && onMachine.includes(operation))),
  );
  const early = paced.filter((operation) => !afterGate.has(operation));
  const runs = early.filter(runOf);
  const isAskedAbout = ({ task }: Operation): boolean =>
    "block" in task &&
    gates.some((gate) => "block" in gate.task && upstreamBlocks(gate.task.block.node).has(task.block.node));
  const named = runs.filter((operation) => isRolled(operation) || isAskedAbout(operation));
  const needed = hasOwnRollout && named.length === 0 ? runs : named;
  const isVanished = undos.some(({ task }) => task.kind === "undo" && task.change.undo?.machineGone);
  return {
    id: setting.id,
    name: setting.name,
    rollout,
    role,
    rebuilt: role !== "leaving" && (takenDown.length > 0 || late.size > 0),
    afterGate,
    lost: isVanished || onMachine.some(isResumed),
    singledOut: role === "leaving" || changes.some(isRequested),
    rekeyed:
      pair.former.some((side) => side.hosts.size > 0 && !pair.present.some(({ name }) => name === side.name)) ||
      operations.some((operation) => hasMoved(operation) || isTakenOver(operation, undos, setting.vacated)),
    lacking: changes.filter(isFirstRun).flatMap(({ task }) => (task.kind === "run" ? task.block.node.label : [])),
    records,
    runs: operations.flatMap(({ task }) => (task.kind === "run" ? task.change.address : [])),
    paced,
    inseparable:
      role === "leaving"
        ? paced
        : inseparableOf({ changes: early, takenDown, onMachine, needed, gates, hasSuccessor: late.size > 0 }),
    guarded: needed,
    late,
    ahead,
    unpaced,
    idle: operations.filter((operation) => ![paced, ahead, unpaced].some((list) => list.includes(operation))),
    gates,
  };
}

/** What takes a member out of service, and what brings it back. Where there is a gate, it says when that is. */
function inseparableOf({ changes, takenDown, onMachine, needed, gates, hasSuccessor }: Rebuilding): Operation[] {
  if (takenDown.some((operation) => isDeletion(operation) || isReplacement(operation)))
    return [...takenDown, ...onMachine.filter((operation) => !isDeletion(operation)), ...needed, ...gates];
  // A DNS record that points to the new machine has left the old one.
  const repointed = changes.filter(
    (operation) => hasSuccessor && isUpdate(operation) && !onMachine.includes(operation),
  );
  const restoring = repointed.length > 0 ? needed : changes.filter(isFirstRun);
  const leaving = [...takenDown, ...repointed];
  return leaving.length > 0 && restoring.length > 0 ? [...leaving, ...restoring] : [];
}

interface Rebuilding {
  /** The paced changes that do not wait for a gate. */
  readonly changes: readonly Operation[];
  readonly takenDown: readonly Operation[];
  readonly onMachine: readonly Operation[];
  /** The runs without which the member is not in service. */
  readonly needed: readonly Operation[];
  readonly gates: readonly Operation[];
  readonly hasSuccessor: boolean;
}

function recordsOf(
  { memberships }: GroupMember,
  operations: readonly Operation[],
  { priorState }: Plan,
): MemberRecord[] {
  const places = operations.flatMap(({ task }) =>
    task.kind === "undo" || (task.kind === "run" && !task.change.undo && task.change.action !== "replace")
      ? task.change
      : [],
  );
  const planned = new Set(
    operations.flatMap(({ task }) => (task.kind === "run" ? formatInstance(task.change.address) : [])),
  );
  const leftOut = memberships.filter(
    ({ address, stays }) => stays && address.mode === "provisioner" && !planned.has(formatInstance(address)),
  );
  return [...places, ...leftOut.map(({ address }) => ({ address, deposed: undefined }))].flatMap(
    ({ address, deposed }) => {
      const instance = priorState.instances.get(formatInstance(address));
      const stored = deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
      return stored ? { address, record: decodeRun(stored, address), tainted: stored.tainted } : [];
    },
  );
}

/** Whether it is of a run under a rollout that has succeeded. Format 1 does not say if a block that is gone had one. */
function hasServed({ address, record }: MemberRecord, hasOwnRollout: boolean, graph: ReferenceGraph): boolean {
  const node = graph.blocks.get(formatStatic(address));
  const wasRolled = record.member?.rolled || (node ? rolloutOf(node) !== undefined : record.member?.guessed);
  return record.member?.succeeds === true || (everSucceeded(record) && (hasOwnRollout || wasRolled === true));
}

/** The address of the replaced machine that this operation ends, once the successor has passed. */
function lateMachineOf({ task }: Operation, plan: Plan): string[] {
  if (task.kind === "undo")
    return task.change.undo && isLate(task.change.undo) ? [task.change.undo.member.machine ?? ""] : [];
  if (task.kind !== "delete" || !deletesLate(task.change)) return [];
  const id = formatInstance(task.change.address);
  return plan.ownership.present.has(id) ? [id] : [];
}

function runOf({ task }: Operation): RunChange | undefined {
  return task.kind === "run" ? task.change : undefined;
}

function isChange({ task }: Operation): boolean {
  if (task.kind === "run") return task.change.action !== "no-op";
  if (task.kind === "undo" || task.kind === "delete") return task.change.action !== "forget";
  return task.kind === "write" || task.kind === "provision";
}

function executes({ task }: Operation): boolean {
  return task.kind === "undo" && task.change.undo?.executes === true;
}

function isReplacement({ task }: Operation): boolean {
  return task.kind === "undo" && task.change.action === "replace";
}

function isDeletion({ task }: Operation): boolean {
  return task.kind === "delete";
}

function isUpdate({ task }: Operation): boolean {
  return task.kind === "write" && task.change.action === "update";
}

function isCreation({ task }: Operation): boolean {
  if (task.kind !== "write" && task.kind !== "provision") return false;
  return task.change.action === "create" || task.change.resumeFrom !== undefined;
}

function isResumed({ task }: Operation): boolean {
  return task.kind === "provision" && task.change.resumeFrom !== undefined;
}

function isFirstRun(operation: Operation): boolean {
  const run = runOf(operation);
  return run !== undefined && run.action !== "no-op" && run.before.kind === "null";
}

function isRequested({ task }: Operation): boolean {
  if (task.kind === "run") return task.change.reason?.kind === "requested" || task.change.reason?.kind === "tainted";
  return task.kind === "write" && ["replace_by_request", "replace_because_tainted"].includes(task.change.reason ?? "");
}

/** The addresses of the runs whose record has gone elsewhere with its host. */
export function vacatedIn({ runs }: Plan): Set<string> {
  return new Set(
    runs
      .flatMap(({ address, previousAddress, reason }) =>
        reason?.kind === "host-gone" ? address : (previousAddress ?? []),
      )
      .map(formatInstance),
  );
}

/** The run has the key of a record that now belongs to another member. */
function isTakenOver(operation: Operation, undos: readonly Operation[], vacated: ReadonlySet<string>): boolean {
  const run = runOf(operation);
  if (run && vacated.has(formatInstance(run.address))) return true;
  return run?.undo !== undefined && !undos.some(({ task }) => task.kind === "undo" && task.change === run);
}

function hasMoved(operation: Operation): boolean {
  const run = runOf(operation);
  return run?.previousAddress !== undefined && run.previousAddress.key !== run.address.key;
}
