import { formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { type Diagnostic, error } from "../../diagnostics/diagnostic.ts";
import { memberOf } from "../../state/run-record.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { addressAt, known } from "../hosts/addresses.ts";
import { forecastOf, isRealMachine } from "../hosts/forecast.ts";
import { append, memo } from "../model/maps.ts";
import type { PlannedMember } from "../model/member.ts";
import type { Plan } from "../model/plan.ts";
import type { Operation, OperationGraph } from "../order/operations.ts";
import type { OriginWaits } from "../order/origin-waits.ts";
import type { Rollout, RolloutMember } from "./model.ts";

/**
 * Batches are made by host. Where the addresses of standing hosts are unknown while planning, each key is taken to keep
 * its host, and one operation makes sure of that before anything is done to a member.
 */
export function orderHostCheck(
  graph: OperationGraph,
  plan: Plan,
  origins: OriginWaits,
  rollout: Rollout,
): Operation | undefined {
  const unplaced = rollout.members.flatMap((member) => unplacedRuns(plan, member));
  if (unplaced.length === 0 || holdersOf(rollout).size === 0) return undefined;
  const check = graph.add(`hosts of ${rollout.name} known`, { kind: "hosts", rollout: rollout.id });
  for (const { paced, ahead, unpaced, idle } of rollout.members) {
    for (const operation of [...paced, ...ahead, ...unpaced, ...idle])
      if (operation.task.kind !== "confirm") operation.after.push(check.id);
  }
  const view = { loop: undefined, without: undefined };
  const sources = unplaced.flatMap(({ address, machine }) =>
    machine === undefined
      ? origins.of("identities", formatInstance(address), view)
      : origins.of("values", machine, view),
  );
  for (const source of new Set(sources)) graph.preferFirst(check, source);
  return check;
}

/** Call it inside `Evaluator.attempt`. */
export function findShift(evaluator: Evaluator, plan: Plan, rollout: Rollout): Diagnostic | undefined {
  const forecast = forecastOf(evaluator);
  const holders = holdersOf(rollout);
  for (const member of rollout.members) {
    for (const { address, hostFrom = address } of unplacedRuns(plan, member)) {
      const former = holders.get(known(addressAt(forecast, hostFrom)) ?? "") ?? [member];
      if (former.includes(member)) continue;
      const detail =
        `${formatInstance(address)} now has the host of ${former[0]?.name}, which was not known while planning. ` +
        "No member has been touched. Apply again: the next plan follows each host to its new key.";
      return error(`The hosts of ${rollout.name} have shifted`, detail, rollout.range);
    }
  }
  return undefined;
}

/**
 * Whether what a member's key says before the apply is about another host, as when an earlier apply stopped amid a
 * shift. Call it inside `Evaluator.attempt`.
 */
export function hasOtherKey(plan: Plan, before: Evaluator, member: RolloutMember): boolean {
  const { records, rekeyed, rollout, runs } = member;
  const isShifted = (address: InstanceAddress): boolean => {
    const planned = plan.members.get(formatInstance(address));
    const { host, hostFrom = address } = planned ?? {};
    const former = (host ?? planned?.hostFrom) && known(addressAt(before, hostFrom));
    if (former === undefined || former === host) return false;
    if (host === undefined) return holdersOf(rollout).get(former)?.includes(member) === false;
    const wanted = memo(wantedHosts, plan, () => new Set(Array.from(plan.members.values(), (each) => each.host)));
    return wanted.has(former) || records.some(({ record }) => record.member?.host === host);
  };
  return rekeyed || runs.some(isShifted);
}

const holdersIn = new WeakMap<Rollout, ReadonlyMap<string, RolloutMember[]>>();
const wantedHosts = new WeakMap<Plan, ReadonlySet<string | undefined>>();

function unplacedRuns({ members }: Plan, { runs }: RolloutMember): PlannedMember[] {
  return runs
    .flatMap((address) => members.get(formatInstance(address)) ?? [])
    .filter(({ host, hostFrom }) => host === undefined && hostFrom !== undefined)
    .filter(({ machine }) => !isRealMachine(machine));
}

/** The members that have a record on each host. */
function holdersOf(rollout: Rollout): ReadonlyMap<string, RolloutMember[]> {
  return memo(holdersIn, rollout, () => {
    const holders = new Map<string, RolloutMember[]>();
    for (const member of rollout.members) {
      for (const host of member.records.flatMap(({ record }) => memberOf(record).host ?? []))
        append(holders, host, member);
    }
    return holders;
  });
}
