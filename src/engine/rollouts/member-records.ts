import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf } from "../../state/run-record.ts";
import { append, memo } from "../model/maps.ts";
import { isPartial, type Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { isGap } from "../runs/gaps.ts";
import type { GroupMember } from "./groups.ts";
import type { MemberRecord } from "./model.ts";
import { runOf } from "./operation-kinds.ts";

/** A member's records before the apply, also those that the plan leaves alone. */
export function recordsOf(
  { memberships, pair }: GroupMember,
  operations: readonly Operation[],
  plan: Plan,
): MemberRecord[] {
  const at = (address: InstanceAddress, deposed?: string): MemberRecord[] => recordAt(plan, address, deposed);
  const planned = operations.flatMap(({ task }) => {
    if (task.kind === "undo") return at(task.change.address, task.change.deposed);
    if (task.kind !== "run" || task.change.undo) return [];
    const lingers = task.change.action === "replace";
    return at(task.change.address).map((each) => ({ ...each, lingers }));
  });
  const runs = new Set(operations.flatMap((each) => runOf(each) ?? []).map(({ address }) => formatInstance(address)));
  const leftOut = memberships.flatMap(({ address, stays }) =>
    stays && address.mode === "provisioner" && !runs.has(formatInstance(address)) ? at(address) : [],
  );
  const untouched = isPartial(plan.options) ? memo(untouchedByPlan, plan, () => untouchedIn(plan)) : undefined;
  const others = [...pair.former, ...pair.present].flatMap(({ name }) => untouched?.get(name) ?? []);
  const records = [...new Map([...planned, ...leftOut, ...others].map((each) => [each.record.salt, each])).values()];
  // After a shift, the host may have run under its new key while the gap at its old one is still there.
  const filled = new Set(records.flatMap(({ address, record }) => (isGap(record) ? [] : formatStatic(address))));
  return records.filter(({ address, record }) => !isGap(record) || !filled.has(formatStatic(address)));
}

function recordAt({ priorState }: Plan, address: InstanceAddress, deposed: string | undefined): MemberRecord[] {
  const instance = priorState.instances.get(formatInstance(address));
  const stored = deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
  if (!stored) return [];
  const { tainted } = stored;
  return [{ address, record: decodeRun(stored, address), tainted, deposed: deposed !== undefined, lingers: false }];
}

const untouchedByPlan = new WeakMap<Plan, ReadonlyMap<string, MemberRecord[]>>();

/** The records that a partial plan neither keeps up to date nor ends, by their member's name. */
function untouchedIn(plan: Plan): Map<string, MemberRecord[]> {
  const ended = new Set(plan.runs.map(({ undo }) => undo?.record));
  const run = new Set(
    plan.runs.flatMap(({ address, after }) => (after.kind === "null" ? [] : formatInstance(address))),
  );
  const byName = new Map<string, MemberRecord[]>();
  for (const [id, { address, deposed }] of plan.priorState.instances) {
    const keys = address.mode === "provisioner" ? [...(run.has(id) ? [] : [undefined]), ...deposed.keys()] : [];
    for (const each of keys.flatMap((key) => recordAt(plan, address, key))) {
      const { name, pacedWith, followsMachine, machine = "" } = memberOf(each.record);
      const hasOldMachine = Boolean(plan.priorState.instances.get(machine)?.deposed.size);
      const lingers = each.deposed && followsMachine && hasOldMachine;
      if (!ended.has(each.record.salt)) append(byName, pacedWith ?? name, { ...each, lingers });
    }
  }
  return byName;
}
