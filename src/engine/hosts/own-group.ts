import { compareInstances, formatBlock, formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { hostAddress, memberOf, type RunRecord } from "../../state/run-record.ts";
import { ConnectError } from "../ports/transport.ts";
import type { Activity } from "./activity.ts";
import { addressOf } from "./addresses.ts";
import { connectionFrom, namedConnection } from "./connection.ts";
import type { DelegateSetting, Delegation } from "./delegates.ts";
import type { Candidate, Candidates } from "./first-answering.ts";
import { recordedConnection } from "./recorded-connection.ts";

/** One record of a block whose `on` is its own group. */
interface Member {
  readonly address: InstanceAddress;
  readonly record: RunRecord;
  /** It is deposed. */
  readonly old: boolean;
  readonly tainted: boolean;
}

/** The members on which the block has passed. Undefined for the founder, and for the last to leave. */
export async function otherMembers(
  setting: DelegateSetting,
  activity: Activity,
  delegation: Delegation,
): Promise<Candidates | ConnectError | undefined> {
  const others = otherRecords(setting, delegation).filter(({ record }) => activity.fateOf(record.salt) !== "gone");
  const passed = others.filter(({ record }) => record.id !== "");
  if (passed.length === 0) {
    const founder = others.find(({ record }) => record.founding && !activity.fateOf(record.salt));
    const problem = `${founder && formatInstance(founder.address)} has tried to found the group and has not passed, so there is no member to join`;
    return founder && new ConnectError("settings", problem);
  }
  const isChanging = ({ record, old }: Member): boolean => activity.isChanging(memberOf(record).name, old);
  const isDoubtful = ({ record, old, tainted }: Member): number => {
    const isHealthy = (old ? undefined : activity.isHealthy(memberOf(record).name)) ?? !record.failedGate;
    return Number(!isHealthy || tainted || record.status !== "done");
  };
  const idle = passed.filter((each) => !isChanging(each)).sort((left, right) => isDoubtful(left) - isDoubtful(right));
  const ready = await Promise.all(idle.map((member) => candidateAt(setting, activity, member)));
  return {
    ready: ready.filter((candidate) => candidate !== undefined),
    changing: passed.filter(isChanging).map(({ record }) => memberOf(record).name),
    coming: [],
  };
}

function otherRecords(setting: DelegateSetting, { address, record: salt }: Delegation): Member[] {
  const { state } = setting.now();
  const [block, id] = [formatBlock(address), formatInstance(address)];
  const members: Member[] = [];
  for (const [at, { address, current, deposed }] of state.instances) {
    if (!at.startsWith(block) || formatBlock(address) !== block) continue;
    for (const stored of [current ?? [], ...deposed.values()].flat()) {
      const record = decodeRun(stored, address);
      const old = stored !== current;
      const isOwn = salt === undefined ? at === id && !old : record.salt === salt;
      if (!isOwn) members.push({ address, record, old, tainted: stored.tainted });
    }
  }
  return members.sort((left, right) => compareInstances(left.address, right.address));
}

/** A member that stays is where the configuration says now. One that goes is where its record says. */
async function candidateAt(
  setting: DelegateSetting,
  activity: Activity,
  { address, record, old }: Member,
): Promise<Candidate | undefined> {
  const { before, now, session } = setting;
  const { evaluator } = now();
  if (!record.host) return undefined;
  const present = await evaluator.attempt(() => {
    const block = old || activity.fateOf(record.salt) ? undefined : evaluator.blockAt(address);
    const member = block?.expansion().members.get(address.key);
    return block && member && namedConnection(block, member, []);
  });
  // Where hosts shift between keys, the record has not followed yet.
  if (
    present?.value.whollyKnown &&
    (memberOf(record).followsMachine || addressOf(present) === hostAddress(record.host))
  )
    return { connection: connectionFrom(present, session.secrets), machine: record, own: false };
  const connection = await recordedConnection(before, session.secrets, address, record, record.host);
  return { connection, machine: record, knownKey: record.host.key, own: false };
}
