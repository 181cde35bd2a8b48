import { formatInstance } from "../../addresses/address.ts";
import { ROLLOUT_HOOKS, type RolloutHook } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import type { MemberHook, Owed, RecordedHooks } from "../../state/run-record.ts";
import { evaluateRolloutHook } from "../hosts/rollout-hooks.ts";
import type { Plan } from "../model/plan.ts";
import { everSucceeded } from "../runs/run-value.ts";
import type { Membership } from "./groups.ts";
import { isChanged, type KeptHooks, type MemberRecord, type Rollout, type RolloutMember } from "./model.ts";
import { LAST_RESORT } from "./obstacles.ts";

export function keptHooksOf(
  { priorState }: Plan,
  memberships: readonly Membership[],
  records: readonly MemberRecord[],
  changes: Pick<RolloutMember, "late" | "paced">,
): KeptHooks {
  const [late, isReplaced] = [lateRecordsOf(changes), isReplacedNow(changes)];
  const machines = memberships.flatMap(({ address }) =>
    address.mode === "managed" ? (priorState.instances.get(formatInstance(address)) ?? []) : [],
  );
  const isOld = ({ deposed, lingers, record }: MemberRecord): boolean =>
    (lingers || late.has(record.salt)) && (deposed || !isReplaced);
  const current = [
    ...records.flatMap((each) => (isOld(each) ? [] : (each.record.hooks ?? []))),
    ...machines.flatMap((machine) => machine.current?.notes?.hooks ?? []),
  ];
  const old = [
    ...records.flatMap((each) => (isOld(each) ? (each.record.hooks ?? []) : [])),
    ...machines.flatMap(({ deposed }) => [...deposed.values()].flatMap(({ notes }) => notes?.hooks ?? [])),
  ];
  return {
    before: distinct(current.flatMap(({ before }) => before)),
    last: distinct(current.flatMap(({ last }) => last)),
    owed: owedAmong(current),
    old: distinct(old.flatMap(({ before }) => before)),
  };
}

export function owedAmong(all: readonly (RecordedHooks | undefined)[]): Owed | undefined {
  const owed = all.flatMap((hooks) => hooks?.owed ?? []);
  return owed.includes("unsure") ? "unsure" : owed[0];
}

/** The salts of the records that end with an old machine. */
export function lateRecordsOf({ late }: Pick<RolloutMember, "late">): Set<string> {
  return new Set([...late.keys()].flatMap(({ task }) => (task.kind === "undo" && task.change.undo?.record) || []));
}

/** Whether this apply makes the old machine's successor. Where runs end with it, they say which resource that is. */
export function isReplacedNow({ late, paced }: Pick<RolloutMember, "late" | "paced">): boolean {
  const ofUndos = [...late].flatMap(([{ task }, machine]) => (task.kind === "undo" ? machine : []));
  const machines = new Set(ofUndos.length > 0 ? ofUndos : late.values());
  return paced.some(
    ({ task }) =>
      task.kind === "write" && task.change.action === "replace" && machines.has(formatInstance(task.change.address)),
  );
}

/** Equal for two hooks that do the same in the same place. */
export function effectOf({ commands, environment, kind, on, host }: MemberHook): string {
  return JSON.stringify([commands, [...environment].sort(), kind === "command" || on ? "" : [host?.host, host?.port]]);
}

export function distinct(hooks: readonly MemberHook[]): MemberHook[] {
  return [...new Map(hooks.map((hook) => [effectOf(hook), hook])).values()];
}

/** The rollouts on a member that have this hook. */
export function withHook({ memberships }: RolloutMember, name: RolloutHook): Membership[] {
  return memberships.filter(({ site, stays }) => stays && site.config.hooks[name]);
}

/** An earlier apply left it out of service, and this one can put it back. */
export function owesAfter(member: RolloutMember): boolean {
  return member.kept.owed !== undefined && !member.leftOut && withHook(member, "after").length > 0;
}

/** Finds mistakes in the hooks while planning, and tells of those that cannot run. Call it inside `Evaluator.attempt`. */
export function checkHooks(rollout: Rollout, diagnostics: Diagnostics): void {
  const { members, name, range } = rollout;
  const own: Diagnostics = [];
  for (const membership of members.flatMap(({ memberships }) => memberships)) {
    const instance = { block: membership.block, key: membership.address.key };
    for (const hook of membership.stays && !hasErrors(own) ? ROLLOUT_HOOKS : [])
      if (membership.site.config.hooks[hook]) evaluateRolloutHook(hook, membership, instance, own);
  }
  diagnostics.push(...own);
  const names = (chosen: readonly RolloutMember[]): string => chosen.map((member) => member.name).join(", ");
  const unrecorded = rollout.hooks.has("before") ? members.filter(lacksBefore) : [];
  if (unrecorded.length > 0) {
    const detail = `The configuration no longer describes ${names(unrecorded)}, and no apply has recorded the block for it. To have it run, first apply the before block by itself.`;
    diagnostics.push(warning(`The before block of ${name} cannot run for every member`, detail, range));
  }
  const stranded = members.filter((member) => member.role === "staying" && member.leftOut && isChanged(member));
  if (rollout.hooks.has("after") && rollout.hooks.has("before") && stranded.length > 0) {
    const detail = `This plan takes ${names(stranded)} out of service, and leaves out the runs or gates that its after block waits for. A full apply puts it back.`;
    if (stranded.length === 1) diagnostics.push(warning(`A member of ${name} stays out of service`, detail, range));
    else {
      const way = `Include the rollout's own block, or take one member at a time. ${LAST_RESORT}`;
      diagnostics.push(error(`Several members of ${name} would stay out of service`, `${detail} ${way}`, range));
    }
  }
}

function lacksBefore(member: RolloutMember): boolean {
  const { kept, records, rekeyed, role } = member;
  const hasServed = records.length === 0 || records.some(({ record }) => everSucceeded(record));
  const isUndescribed = role === "leaving" || (role === "staying" && rekeyed);
  return isUndescribed && isChanged(member) && hasServed && kept.before.length + kept.old.length === 0 && !kept.owed;
}
