import { formatInstance, formatStatic } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { referredBlocks } from "../../config/graph/upstream.ts";
import { rolloutOf } from "../model/block-config.ts";
import { deletesLate, isPartial, type Plan, type RunChange } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { isLate } from "../order/work.ts";
import { everSucceeded } from "../runs/run-value.ts";
import { downtimeOf } from "./downtime.ts";
import type { GroupMember, Membership } from "./groups.ts";
import { keptHooksOf } from "./member-hooks.ts";
import { recordsOf } from "./member-records.ts";
import { isUnfinished, type MemberRecord, type Rollout, type RolloutMember } from "./model.ts";
import {
  executes,
  hasMoved,
  isChange,
  isCreation,
  isFirstRun,
  isRequested,
  isResumed,
  nodeOf,
  refersTo,
  runOf,
} from "./operation-kinds.ts";
import { operationsOf, type Pair } from "./pairing.ts";

export interface MemberSetting {
  readonly plan: Plan;
  readonly graph: ReferenceGraph;
  readonly rollout: Rollout;
  readonly vacated: ReadonlySet<string>;
  readonly incomplete: ReadonlySet<string>;
  readonly id: number;
  readonly name: string;
  readonly gates: readonly Operation[];
  readonly lacksGates: boolean;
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
    (operation) =>
      operation.task.kind !== "undo" && (hasOwnRollout || isRolled(operation) || runOf(operation)?.on?.group),
  );
  const unpaced = making.filter((operation) => !rolledMaking.includes(operation));
  const ahead = rollout.paceNew ? [] : rolledMaking;
  const held = changes.filter((operation) => !unpaced.includes(operation) && !ahead.includes(operation));
  const paced =
    role === "leaving" || held.some((operation) => operation.task.kind !== "undo" || executes(operation)) ? held : [];

  const late = new Map(
    paced.flatMap((operation) => lateMachineOf(operation, plan).map((machine) => [operation, machine] as const)),
  );
  const afterGate = new Set(operations.filter((operation) => gates.some((gate) => refersTo(operation, gate))));
  const downtime = downtimeOf({ paced, late, afterGate, onMachine, gates, hasOwnRollout, isRolled });
  const due = new Set(changes.map(runOf));
  const outgoing = undos.filter(({ task }) => task.kind === "undo" && !due.has(task.change));
  const isVanished = undos.some(({ task }) => task.kind === "undo" && task.change.undo?.machineGone);
  // Where hosts shift, the end of what had its key belongs to the member on that other host.
  const ended = new Set(changes.flatMap(({ task }) => (task.kind === "delete" ? task.change : [])));
  const takesKey = onMachine.some(
    ({ task }) => task.kind === "write" && task.change.action === "replace" && !ended.has(task.change),
  );
  const hasOldMachine = [...machines].some((id) => plan.priorState.instances.get(id)?.deposed.size);
  const isLeftOut = ({ address, block, stays }: Membership): boolean => {
    const isPlanned = operations.some(({ task }) => task.kind === "run" && task.block === block);
    const isInEffect = (each: MemberRecord): boolean =>
      formatInstance(each.address) === formatInstance(address) && !isUnfinished(each);
    return (
      stays &&
      address.mode === "provisioner" &&
      !isPlanned &&
      (downtime.rebuilt || hasOldMachine || !records.some(isInEffect))
    );
  };
  const planned = new Set(
    operations.flatMap(({ task }) => ("change" in task ? formatInstance(task.change.address) : [])),
  );
  const isLeftUnfinished = (each: MemberRecord): boolean =>
    each.record.member?.rolled === true &&
    !each.deposed &&
    isUnfinished(each) &&
    !planned.has(formatInstance(each.address));
  const isFresh = onMachine.some(({ task }) => task.kind === "write" && task.change.action !== "update");
  const names = [...machines, ...onMachine.flatMap((operation) => nodeOf(operation)?.label ?? [])];
  return {
    id: setting.id,
    name: setting.name,
    rollout,
    role,
    rebuilt: role !== "leaving" && (downtime.rebuilt || takesKey),
    handsOver: isInService && outgoing.length > 0,
    swapped: undos.some(({ task }) => task.kind === "undo" && isOfLeavingHost(task.change)),
    changesHost: changesHost(pair),
    afterGate,
    lost: (isVanished && !(role === "leaving" && hasOldMachine)) || onMachine.some(isResumed),
    singledOut: role === "leaving" || changes.some((change) => isRequested(change, plan.options)),
    rekeyed:
      takesKey ||
      pair.former.some((side) => side.hosts.size > 0 && !pair.present.some(({ name }) => name === side.name)) ||
      operations.some((operation) => hasMoved(operation) || isTakenOver(operation, undos, setting.vacated)),
    unplaced: pair.former.some(({ hosts }) => hosts.size > 0) && pair.present.every(({ hosts }) => hosts.size === 0),
    lacking: changes.filter(isFirstRun).length - outgoing.length,
    leftOut:
      setting.lacksGates ||
      (isPartial(plan.options) && operations.length + gates.length === 0) ||
      records.some(isLeftUnfinished) ||
      memberships.some(isLeftOut) ||
      (isFresh && names.some((name) => setting.incomplete.has(name))),
    memberships,
    records,
    kept: keptHooksOf(plan, memberships, records, { late, paced }),
    runs: operations.flatMap(({ task }) => (task.kind === "run" ? task.change.address : [])),
    paced,
    inseparable: role === "leaving" ? paced : downtime.inseparable,
    guarded: downtime.guarded,
    late,
    ahead,
    unpaced,
    idle: operations.filter((operation) => ![paced, ahead, unpaced].some((list) => list.includes(operation))),
    gates,
  };
}

function changesHost({ former, present }: Pair): boolean {
  const [before, after] = [former, present].map((sides) => sides.flatMap(({ hosts }) => [...hosts]));
  return Boolean(before?.length && after?.length && !before.some((host) => after.includes(host)));
}

function isOfLeavingHost({ action, undo }: RunChange): boolean {
  return undo !== undefined && (undo.hostLeaves || action === "replace") && undo.member.machine === undefined;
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

/** The members, and the whole blocks of machines, that have a run which a partial plan leaves out. */
export function incompleteIn({ members, options, runs }: Plan, graph: ReferenceGraph): Set<string> {
  if (!isPartial(options)) return new Set();
  const planned = new Set(runs.flatMap(({ address, after }) => (after.kind === "null" ? [] : formatInstance(address))));
  const evaluated = new Set(Array.from(members.values(), ({ address }) => formatStatic(address)));
  const skipped = [...graph.blocks.values()].filter(
    ({ config, label }) => config.mode === "provisioner" && config.when !== "manual" && !evaluated.has(label),
  );
  return new Set([
    ...[...members].flatMap(([id, { address, name }]) =>
      address.mode === "provisioner" && !planned.has(id) ? name : [],
    ),
    ...skipped.flatMap((node) => Array.from(referredBlocks(node), ({ label }) => label)),
  ]);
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
