import { hostAddress, type RecordedMember, type RunRecord } from "../../state/run-record.ts";
import type { PlannedMember } from "../model/member.ts";
import type { Fates } from "./fate.ts";
import type { RunSpec } from "./spec.ts";

interface Wanted {
  readonly spec: Pick<RunSpec, "object" | "identity">;
  readonly member: PlannedMember;
}

interface Recorded {
  readonly record: RunRecord;
  readonly member: RecordedMember;
}

/** Whether it is left to apply which member a run is for. A machine that the plan makes is a new member for sure. */
export function isIdentityUnknown({ spec, member }: Wanted, fates: Fates): boolean {
  return spec.object === undefined && typeof spec.identity === "object" && fates.ofMachine(member.machine) === "stays";
}

/** Whether a record is of the member that a run is for: by the resource object, else its `id`, else its host. */
export function isSameMember(run: Wanted, { record, member }: Recorded, fates: Fates): boolean | "maybe" {
  const { identity, object } = run.spec;
  if (fates.isAheadOfMachine(record)) return member.host === (run.member.host ?? member.host);
  if (object !== undefined) {
    if (fates.ofMachine(object) !== "stays") return false;
    return fates.hasId(object, record.identity) && (record.object === object || record.identity !== undefined);
  }
  // The `output` of a `terraform_data` that is replaced is unknown, and still certain to be the same address.
  const isSameHost =
    !member.followsMachine &&
    record.host !== undefined &&
    record.identity === record.host.host &&
    run.member.executesOn === hostAddress(record.host);
  if (typeof identity === "object" && isSameHost && fates.isReplaced(run.member.machine)) return true;
  if (typeof identity === "object")
    return isIdentityUnknown(run, fates) && fates.ofMachine(member.machine) === "stays" ? "maybe" : false;
  if (identity === record.identity || identity === undefined || record.identity === undefined) return true;
  const { machine } = member;
  return machine !== undefined && machine === run.member.machine && fates.wasRefreshedFrom(machine, record.identity);
}
