import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import type { ReferenceGraph } from "../../config/graph/model.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Selection } from "../dependencies/selection.ts";
import { append } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import { deletesForGood, type Plan, type ResourceChange } from "../model/plan.ts";
import { isGap } from "../runs/gaps.ts";
import type { Batched } from "./batches.ts";
import type { Health } from "./health.ts";
import {
  isChanged,
  isGate,
  isLapsed,
  isUnfinished,
  type MemberRecord,
  type RolloutMember,
  rolledRecords,
  type Visit,
} from "./model.ts";
import { interrupts, LAST_RESORT } from "./obstacles.ts";

/** Targeting the machines alone must not slip past the rollout that protects them. */
export function checkLeftOutRollouts(
  graph: ReferenceGraph,
  plan: Plan,
  selection: Selection,
  diagnostics: Diagnostics,
): void {
  for (const node of selection.partial ? graph.blocks.values() : []) {
    const rollout = node.config.mode === "provisioner" ? node.config.rollout : undefined;
    if (!rollout) continue;
    const members = [...plan.members.values()].filter(({ address }) => formatStatic(address) === node.label);
    const undos = plan.runs.filter(({ address }) => formatStatic(address) === node.label);
    const machines = new Set([...members.map(({ machine }) => machine), ...undos.map((run) => run.previousObject)]);
    const unguarded = new Set(
      members.filter(({ address }) => !selection.includes(address, node)).map(({ machine }) => machine),
    );
    const changing = plan.resources.filter(
      ({ action, address }) =>
        (action === "update" || action === "replace" || action === "delete") && machines.has(formatInstance(address)),
    );
    const isHalfMade = ({ action, address }: ResourceChange): boolean =>
      action === "create" && unguarded.has(formatInstance(address));
    const mayLeave = selection.has(node) && !plan.resources.some(isHalfMade);
    const isPaced = changing.every((change) =>
      deletesForGood(change) ? mayLeave : !unguarded.has(formatInstance(change.address)),
    );
    if (changing.length < 2 || isPaced) continue;
    const way =
      plan.options.targets.length > 0
        ? `Include it with -target=${node.label}.`
        : "A run is left out if it needs what is excluded, as each does that reads a peer list. Exclude the machines of those runs too, or take the member out of the configuration.";
    const detail = `${changing.length} of its machines would change, and not all in its batches. ${way} ${LAST_RESORT}`;
    diagnostics.push(error(`The rollout of ${node.label} is left out of this plan`, detail, rollout.range));
  }
}

/** A member that is without a run for the rest of the apply is not back when the next batch starts. */
export function checkLeftOutRuns(
  graph: ReferenceGraph,
  { members, priorState, resources }: Plan,
  selection: Selection,
  batched: readonly Batched[],
  diagnostics: Diagnostics,
): void {
  const made = new Set(
    resources.flatMap(({ action, address }) =>
      action === "create" || action === "replace" ? formatInstance(address) : [],
    ),
  );
  const leftOut = new Map<string, PlannedMember[]>();
  for (const member of members.values()) {
    const { address, name, pacedWith } = member;
    if (address.mode === "provisioner" && !selection.includes(address, graph.blocks.get(formatStatic(address))))
      append(leftOut, pacedWith ?? name, member);
  }
  const recorded = new Set(Array.from(priorState.instances.values(), ({ address }) => formatStatic(address)));
  const lostBy = ({ kind, member, operations }: Visit, health: Health): PlannedMember[] => {
    const mayHaveHad = (address: InstanceAddress): boolean =>
      (kind === "broken" || kind === "down") && !health.isNew(member) && recorded.has(formatStatic(address));
    const endsBlock = operations.some(
      ({ task }) =>
        task.kind === "undo" &&
        (task.change.undoes || task.change.reason?.kind === "object-deleted") &&
        !graph.blocks.has(formatStatic(task.change.address)),
    );
    const names = member.runs.map((address) => members.get(formatInstance(address))?.name);
    const own = [member.name, ...names].flatMap((name) => leftOut.get(name ?? "") ?? []);
    return own.filter(({ address, machine = "" }) =>
      priorState.instances.has(formatInstance(address))
        ? (made.has(machine) && member.late.size === 0) || member.records.some(({ record }) => isGap(record))
        : endsBlock || mayHaveHad(address),
    );
  };
  for (const { rollout, batches, health } of leftOut.size > 0 ? batched : []) {
    const [first] =
      batches.length > 1 ? batches.flatMap(({ visits }) => visits.flatMap((visit) => lostBy(visit, health))) : [];
    if (!first) continue;
    const detail =
      `Its member would be left without ${formatInstance(first.address)}, and the next batch would start all the same. ` +
      `Include that run, or take one member at a time. ${LAST_RESORT}`;
    diagnostics.push(
      error(`A run under the rollout of ${rollout.name} is left out of this plan`, detail, rollout.range),
    );
  }
}

/**
 * A member that a partial plan leaves down still counts. `-exclude` is how a dead one is passed over on purpose, so it
 * only warns.
 */
export function checkLeftDown({ options }: Plan, { rollout, batches }: Batched, diagnostics: Diagnostics): void {
  const down = rollout.members.filter(
    (member) => member.role === "staying" && !isChanged(member) && isLeftDown(member),
  );
  const visits = batches
    .flatMap((batch) => batch.visits)
    .filter(({ kind }) => kind === "staying" || kind === "unfinished");
  const next = visits.find(interrupts);
  if (!next || down.length <= rollout.maxFailures) return;
  const names = down.map(({ name }) => name).join(", ");
  const detail = `An earlier apply left ${names} down, and this plan would take ${next.member.name} down too.`;
  const repairs = down.flatMap(runsToRepair).map((address) => `-target='${formatInstance(address)}'`);
  const summary = `This plan leaves out a member of ${rollout.name} that is down`;
  diagnostics.push(
    options.targets.length > 0
      ? error(
          summary,
          `${detail} Repair that first, with ${repairs.join(" ")}. To go on with it down, use -exclude in place of -target. ${LAST_RESORT}`,
          rollout.range,
        )
      : warning(summary, detail, rollout.range),
  );
}

/** A run under the rollout shows it to be down, and no old machine serves in its place. */
function isLeftDown(member: RolloutMember): boolean {
  const rolled = rolledRecords(member);
  return rolled.some((each) => showsDown(member, each)) && !rolled.some((each) => each.deposed && !isUnfinished(each));
}

/** The run was in effect and is not any more, or a gate has not passed since, and this plan does not ask it again. */
function showsDown({ gates, rollout }: RolloutMember, each: MemberRecord): boolean {
  const owesGate = !isUnfinished(each) && rollout.gates.some((gate) => isGate(gate, each.record.failedGate));
  return isLapsed(each) || (owesGate && gates.length === 0);
}

/** As they are named now, which a record may not be. A rollout in a resource names none. */
function runsToRepair(member: RolloutMember): InstanceAddress[] {
  const named = member.memberships.filter(({ address, stays }) => stays && address.mode === "provisioner");
  return (named.length > 0 ? named : member.records.filter((each) => showsDown(member, each))).map(
    ({ address }) => address,
  );
}
