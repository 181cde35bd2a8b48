import { formatInstance } from "../../addresses/address.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { isOnlyRound, isPartial, type Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import type { Pacing } from "../order/pacing.ts";
import type { Work } from "../order/work.ts";
import { findGroups, type Group, type GroupMember, type Membership } from "./groups.ts";
import { describeMember, vacatedIn } from "./members.ts";
import { heldGates, needsBatch, type Rollout } from "./model.ts";
import { operationsOf } from "./pairing.ts";
import { rolloutSettings } from "./settings.ts";

/** Finds the rollouts of a plan, and tells each operation of one that has changes which member it belongs to. */
export function findRollouts(evaluator: Evaluator, plan: Plan, work: Work, diagnostics: Diagnostics): Rollout[] {
  let members = 0;
  const vacated = vacatedIn(plan);
  const rollouts = findGroups(evaluator, plan, work).flatMap((group, id) => {
    const rollout = rolloutOver(group, id, diagnostics);
    const staying = new Set(group.members.flatMap(({ name, pair }) => (pair.present.length > 0 ? name : [])));
    for (const member of rollout ? group.members : []) {
      const name = member.pair.present.length === 0 && staying.has(member.name) ? `${member.name} (old)` : member.name;
      const gates = new Map(member.memberships.map((each) => [each, gatesOf(member, each, plan, work)]));
      const setting = {
        plan,
        vacated,
        graph: evaluator.graph,
        id: members++,
        name,
        gates: [...new Set([...gates.values()].flat())],
      };
      const described = rollout && describeMember(member, { ...setting, rollout });
      if (described) rollout.members.push(described);
      const isChecked = (!isPartial(plan.options) && isOnlyRound(plan)) || (described && needsBatch(described));
      for (const [each, found] of gates)
        if (found.length === 0 && isChecked) reportMissingGate(each, plan, work, diagnostics);
    }
    return rollout ?? [];
  });
  for (const rollout of rollouts.filter(hasChanges)) markOperations(rollout);
  return rollouts;
}

export function hasChanges({ members }: Rollout): boolean {
  return members.some((member) => needsBatch(member) || member.ahead.length > 0);
}

function rolloutOver({ blocks }: Group, id: number, diagnostics: Diagnostics): Rollout | undefined {
  const [first] = blocks.values();
  const settings = Array.from(blocks, ([block, config]) => rolloutSettings(config, block.module.scope(), diagnostics));
  const gates = [...blocks].flatMap(([block, { gate }]) => (gate ? block.module.qualify(`verify.${gate.name}`) : []));
  return (
    first && {
      id,
      name: Array.from(blocks.keys(), (block) => block.id).join(", "),
      range: first.range,
      settings,
      gates: [...new Set(gates)],
      maxFailures: Math.min(...settings.map((each) => each.maxFailures)),
      // One block that cannot form its quorum a node at a time holds up the others too.
      paceNew: settings.every((each) => each.paceNew),
      members: [],
    }
  );
}

/** The checks on the same member. Where one of the two blocks has no machines, the check with the same key. */
function gatesOf(
  { pair }: GroupMember,
  { block, config, address, machine, stays }: Membership,
  plan: Plan,
  work: Work,
): Operation[] {
  const gate = stays && config.gate && block.module.block(`verify.${config.gate.name}`);
  if (!gate) return [];
  const onMember = operationsOf(pair).filter(({ task }) => task.kind === "verify" && task.block === gate);
  const hasOtherMachine = machine && plan.members.get(gate.instanceId(address.key))?.machine !== undefined;
  const byKey = hasOtherMachine ? undefined : work.byBlock.get(gate)?.get(address.key)?.created;
  const checks = onMember.length > 0 ? onMember : [byKey ?? []].flat();
  const gated = work.byInstance.get(formatInstance(address))?.ready;
  for (const check of checks) if (gated) check.after.push(gated.id);
  return checks;
}

function reportMissingGate(
  { config: { gate }, address, stays }: Membership,
  plan: Plan,
  work: Work,
  diagnostics: Diagnostics,
): void {
  const id = formatInstance(address);
  const isPlanned = work.byInstance.has(id) || work.changes.has(id);
  if (!gate || !stays || !isPlanned || diagnostics.some((found) => found.range === gate.range)) return;
  const way = isPartial(plan.options)
    ? " If -exclude has left it out, keep it in, or go without batches with -rollout=false."
    : "";
  const detail = `A gate must check the same instances as the block that it gates, and verify.${gate.name} has none for ${id} in this plan.${way}`;
  diagnostics.push(error("Invalid gate", detail, gate.range));
}

function markOperations({ members }: Rollout): void {
  const mark = (operations: readonly Operation[], pacing: Pacing): void => {
    for (const operation of operations) operation.pacing = pacing;
  };
  for (const member of members) {
    mark(member.idle, { member, kind: "idle" });
    mark([...member.ahead, ...member.unpaced], { member, kind: "free" });
    mark(member.paced, { member, kind: "paced" });
  }
  for (const member of members) mark(member.gates, { member, kind: heldGates(member).length > 0 ? "paced" : "idle" });
}
