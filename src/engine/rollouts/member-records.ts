import { formatInstance, formatStatic, type InstanceAddress } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memo } from "../model/maps.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { isGap } from "../runs/gaps.ts";
import type { GroupMember } from "./groups.ts";
import type { MemberRecord } from "./model.ts";
import { runOf } from "./operation-kinds.ts";

/** The salts of the records that each plan ends. */
const undoneIn = new WeakMap<Plan, ReadonlySet<string | undefined>>();

/** A member's records before the apply, also those that a partial plan leaves alone. */
export function recordsOf({ memberships }: GroupMember, operations: readonly Operation[], plan: Plan): MemberRecord[] {
  const { priorState } = plan;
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
  const recordAt = (address: InstanceAddress, deposed: string | undefined, lingers: boolean): MemberRecord[] => {
    const instance = priorState.instances.get(formatInstance(address));
    const stored = deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
    if (!stored) return [];
    const { tainted } = stored;
    return [{ address, record: decodeRun(stored, address), tainted, deposed: deposed !== undefined, lingers }];
  };
  const undone = memo(undoneIn, plan, () => new Set(plan.runs.map(({ undo }) => undo?.record)));
  const onOldMachine = (address: InstanceAddress): MemberRecord[] =>
    [...(priorState.instances.get(formatInstance(address))?.deposed.keys() ?? [])]
      .flatMap((deposed) => recordAt(address, deposed, true))
      .filter(({ record }) => record.member?.followsMachine && !undone.has(record.salt));
  const runs = operations.flatMap((each) => runOf(each) ?? []);
  const records = [
    ...runs.flatMap(({ action, address, undo }) =>
      action === "replace" && !undo ? recordAt(address, undefined, true) : [],
    ),
    ...places.flatMap(({ address, deposed }) => recordAt(address, deposed, false)),
    ...leftOut.flatMap(({ address }) => recordAt(address, undefined, false)),
    ...[...leftOut, ...runs].flatMap(({ address }) => onOldMachine(address)),
  ];
  // After a shift, the host may have run under its new key while the gap at its old one is still there.
  const filled = new Set(records.flatMap(({ address, record }) => (isGap(record) ? [] : formatStatic(address))));
  return records.filter(({ address, record }) => !isGap(record) || !filled.has(formatStatic(address)));
}
