import { hostAddress } from "../../state/run-record.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { recordedHost } from "../hosts/connection.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import type { Step } from "../model/events.ts";
import type { Operation } from "../order/operations.ts";
import { ConnectError } from "../ports/transport.ts";
import type { RunApplying } from "../runs/applying.ts";
import { type Attempt, attemptOf, type CheckSetting, tryCheck } from "../verify/check.ts";
import { evaluateCheck } from "../verify/spec.ts";
import type { Batched } from "./batches.ts";
import type { Finding, LastOnes } from "./health.ts";
import { hasOtherKey } from "./late-shifts.ts";
import {
  isUnfinished,
  type MemberRecord,
  needsBatch,
  neverPassed,
  type Rollout,
  type RolloutMember,
  rolledRecords,
} from "./model.ts";
import { GateRecorder, recordedAttempts } from "./recorded-gates.ts";

/** A member that hangs for this long is taken to be down. */
const FIRST_TRY_MS = 30_000;
const WHY = "before the rollout";

type NamedAttempt = readonly [Step["address"], Attempt];

/** Before any change, asks each existing member once whether it is up. `before` has the values from before the apply. */
export async function tryMembers(
  setting: CheckSetting,
  applying: RunApplying,
  rollouts: readonly Batched[],
): Promise<Map<number, Finding>> {
  const { before, plan } = applying;
  const recorder = new GateRecorder(
    applying,
    rollouts.map(({ rollout }) => rollout),
  );
  const findings = new Map<number, Finding>();
  const members = rollouts.flatMap(({ rollout }) => {
    const existing = rollout.members.filter(({ role, lost }) => role !== "joining" && !lost);
    if (rollout.gates.length > 0) return existing;
    // With no gate, the answers can only decide who goes first.
    return rollout.members.filter(needsBatch).length > 1 ? existing.filter(needsBatch) : [];
  });
  await Promise.all(
    members.map(async (member) => {
      const isElsewhere = isOnOldMachine(member) || (await before.attempt(() => hasOtherKey(plan, before, member)));
      const atKey = isElsewhere ? [] : await configuredAttempts(setting, before, member);
      const attempts = atKey.length > 0 ? atKey : await otherAttempts(setting, before, member, isElsewhere);
      const finding = await tryMember(setting, before, member, attempts);
      if (finding) findings.set(member.id, finding);
      if (finding === "passed" && atKey.length > 0 && member.records.some(neverPassed))
        await recorder.passedAtFirst(member);
    }),
  );
  return findings;
}

/** Asks `last` of the members that are to change, where there are several. */
export async function findLastOnes(
  rollouts: readonly Batched[],
  goesLast: (member: RolloutMember) => Promise<boolean>,
): Promise<LastOnes> {
  const members = rollouts.flatMap(({ rollout }) => askedIfLast(rollout));
  const answers = await Promise.all(members.map(goesLast));
  return new Set(members.filter((_, at) => answers[at]).map(({ id }) => id));
}

function askedIfLast({ hooks, members }: Rollout): RolloutMember[] {
  const existing = members.filter((member) => needsBatch(member) && member.role !== "joining" && !member.lost);
  return hooks.has("last") && existing.length > 1 ? existing : [];
}

async function configuredAttempts(
  setting: CheckSetting,
  before: Evaluator,
  { gates }: RolloutMember,
): Promise<NamedAttempt[]> {
  const all = await Promise.all(gates.map((gate) => configuredAttempt(setting, before, gate)));
  return all.every((each) => each !== undefined) ? all : [];
}

/** The member's gates as they last passed, where its key is gone or would lead to another host. */
async function otherAttempts(
  setting: CheckSetting,
  before: Evaluator,
  member: RolloutMember,
  isElsewhere: boolean,
): Promise<NamedAttempt[]> {
  const attempts = await recordedAttempts(member, before, setting.session.secrets);
  if (attempts.length > 0 || !isElsewhere) return attempts;
  // It has never passed. Where hosts are only values of the configuration, its new key leads to it already.
  const atNewKey = await configuredAttempts(setting, before, member);
  return atNewKey.every(([, attempt]) => isOnOwnHost(attempt, member)) ? atNewKey : [];
}

async function tryMember(
  setting: CheckSetting,
  before: Evaluator,
  member: RolloutMember,
  attempts: readonly NamedAttempt[],
): Promise<Finding | undefined> {
  const failures = await Promise.all(
    attempts.map(([address, attempt]) =>
      tryCheck(setting, { id: undefined, kind: "verify", address, why: WHY }, attempt, FIRST_TRY_MS),
    ),
  );
  if (attempts.length > 0 && failures.every((failure) => !failure)) return "passed";
  const hasOn = ({ delegation }: Attempt): boolean => Boolean(delegation?.recorded ?? delegation?.on.some(Boolean));
  const isSilent = attempts.some(
    ([, attempt], at) => failures[at]?.silent && !hasOn(attempt) && isOnOwnHost(attempt, member),
  );
  if (isSilent || !(await answers(setting, before, member))) return "unreachable";
  return attempts.length > 0 ? "failed" : undefined;
}

function isOnOwnHost({ connection }: Attempt, { records }: RolloutMember): boolean {
  const host = connection && hostAddress(recordedHost(connection, undefined));
  return host !== undefined && records.some(({ record }) => record.member?.host === host);
}

/** An earlier apply made its successor and ran nothing there, so the gate at its key would ask the wrong machine. */
function isOnOldMachine({ records }: RolloutMember): boolean {
  return records.length > 0 && records.every(({ deposed }) => deposed);
}

/** Undefined for a gate that needs something from this very apply. */
async function configuredAttempt(
  { session }: CheckSetting,
  before: Evaluator,
  { task }: Operation,
): Promise<NamedAttempt | undefined> {
  const block = task.kind === "verify" ? before.blockAt(task.block.address) : undefined;
  if (!block || task.kind !== "verify") return undefined;
  const spec = await before.run([], (own) => evaluateCheck(block, block.member(task.key), own));
  return spec?.known ? [block.instance(task.key), attemptOf(spec, session)] : undefined;
}

/** False only if the member has a host of its own on record, and nothing answers there. */
async function answers(setting: CheckSetting, before: Evaluator, member: RolloutMember): Promise<boolean> {
  const own = member.records.filter(
    ({ record: { host, member: recorded } }) => host?.type === "ssh" && hostAddress(host) === recorded?.host,
  );
  // A member that leaves may have an old machine and a successor. It is up if one of them serves.
  const serving = member.role === "leaving" ? own.filter((each) => isServing(each, member)) : [];
  const asked = new Map((serving.length > 0 ? serving : own.slice(0, 1)).map((each) => [each.record.identity, each]));
  const heard = await Promise.all(Array.from(asked.values(), (each) => answersAt(setting, before, each)));
  return heard.length === 0 || heard.includes(true);
}

function isServing({ record: { identity } }: MemberRecord, member: RolloutMember): boolean {
  return rolledRecords(member).some((each) => each.record.identity === identity && !isUnfinished(each));
}

async function answersAt({ session, hosts }: CheckSetting, before: Evaluator, own: MemberRecord): Promise<boolean> {
  if (!own.record.host) return true;
  const { address, record } = own;
  const connection = await recordedConnection(before, session.secrets, address, record, own.record.host);
  const step: Step = { id: undefined, kind: "verify", address, why: WHY, quiet: true };
  session.emit({ kind: "start", step });
  const options = { machine: record, knownKey: own.record.host.key, once: true };
  const host = await session.runSlots.hold(() => hosts.connect(step, connection, options));
  const isSilent = host instanceof ConnectError && host.reason === "unreachable";
  session.emit({ kind: "finish", step, result: isSilent ? "tolerated" : "done" });
  return !isSilent;
}

/** What the user should know of the answers. */
export function noticesOf({ rollout, health }: Batched): string[] {
  const failing = rollout.members.filter((member) => needsBatch(member) && health.fails(member));
  const fault = rollout.gates.length > 0 ? "fails its gate already" : "does not answer";
  const first = failing
    .filter((member) => health.conditionOf(member) !== "up")
    .map(({ name }) => `${name} ${fault}, so it goes first.`);
  const last = rollout.members
    .filter((member) => health.goesLast(member) && health.conditionOf(member) === "up")
    .map(({ name }) => `${name} goes last, as its last block says.`);
  if (askedIfLast(rollout).length > 0 && !rollout.members.some((member) => health.goesLast(member)))
    last.push(`The last block of ${rollout.name} succeeds on none of the members that change, so none is held back.`);
  if (!health.blind || failing.length < 2) return [...first, ...last];
  const blind =
    `Every member of ${rollout.name} fails its gate before the change. ` +
    "A gate that needs a quorum, or that asks for the change itself, cannot tell which members are down.";
  return [blind, ...first, ...last];
}
