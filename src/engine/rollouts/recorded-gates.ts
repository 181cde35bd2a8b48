import type { InstanceAddress } from "../../addresses/address.ts";
import { hostAddress, type RecordedGate } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { objectValue } from "../../values/construct.ts";
import { parseJson, stringifyJson } from "../../values/json.ts";
import { impliedValue, valueToJson } from "../../values/json-codec.ts";
import { isMapping } from "../../values/value.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { Arguments } from "../hosts/arguments.ts";
import { recordedHost } from "../hosts/connection.ts";
import { recordedConnection } from "../hosts/recorded-connection.ts";
import { append } from "../model/maps.ts";
import type { Operation } from "../order/operations.ts";
import type { RunApplying } from "../runs/applying.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { type Attempt, attemptOf } from "../verify/check.ts";
import { hasCredentials } from "../verify/http-settings.ts";
import { evaluateCheck, probeOf } from "../verify/spec.ts";
import type { GroupCheck } from "./group-gates.ts";
import { isGate, type Rollout, type RolloutMember } from "./model.ts";

/** Keeps in the records of a member's runs how its gate last went, so that the next rollout can begin there. */
export class GateRecorder {
  private readonly members = new Map<Operation, RolloutMember>();
  /** By their member's name. */
  private readonly runs = new Map<string | undefined, InstanceAddress[]>();

  constructor(
    private readonly applying: RunApplying,
    rollouts: readonly Rollout[],
  ) {
    for (const member of rollouts.flatMap(({ members }) => members))
      for (const gate of member.gates) this.members.set(gate, member);
    for (const { address, name, pacedWith } of applying.plan.members.values()) {
      if (address.mode === "provisioner") append(this.runs, pacedWith ?? name, address);
    }
  }

  async passed(check: Operation, block: BlockInstance, key: InstanceAddress["key"]): Promise<void> {
    const gate = this.members.has(check) ? await this.rendered(block, key) : undefined;
    await this.amend(check, block, key, (record) => {
      const isOwed = record.failedGate === block.node.label;
      const isNew =
        gate && record.member?.rolled && JSON.stringify(record.gates?.get(block.id)) !== JSON.stringify(gate);
      if (!isOwed && !isNew) return undefined;
      const gates = isNew ? new Map([...(record.gates ?? []), [block.id, gate]]) : record.gates;
      return { ...record, failedGate: isOwed ? undefined : record.failedGate, gates };
    });
  }

  /** For a member that passes before the rollout, whose turn may never come. */
  async passedAtFirst({ gates }: RolloutMember): Promise<void> {
    for (const gate of gates) {
      const { task } = gate;
      const block = task.kind === "verify" && this.applying.before.blockAt(task.block.address);
      if (block) await this.passed(gate, block, task.key);
    }
  }

  failed(check: Operation, block: BlockInstance, key: InstanceAddress["key"]): Promise<void> {
    const failedGate = block.node.label;
    return this.amend(check, block, key, (record) =>
      record.failedGate === failedGate ? undefined : { ...record, failedGate },
    );
  }

  /** A gate of the whole group that fails is held against the batch before it, until it passes. */
  async ofGroup({ rollout, members }: GroupCheck, label: string, passed: boolean): Promise<void> {
    const { recorder, records } = this.applying;
    const edits = (passed ? rollout.members : members)
      .flatMap(({ runs }) => runs)
      .flatMap((address) =>
        records.amend(address, (record) =>
          record.failedGate === (passed ? label : undefined)
            ? { ...record, failedGate: passed ? undefined : label }
            : undefined,
        ),
      );
    if (edits.length > 0) await recorder.record(edits);
  }

  private async amend(
    check: Operation,
    block: BlockInstance,
    key: InstanceAddress["key"],
    change: Parameters<RunApplying["records"]["amend"]>[1],
  ): Promise<void> {
    const { plan, recorder, records } = this.applying;
    const member = plan.members.get(block.instanceId(key));
    const runs = this.members.get(check)?.runs ?? this.runs.get(member?.pacedWith ?? member?.name) ?? [];
    const edits = runs.flatMap((address) => records.amend(address, change));
    if (edits.length > 0) await recorder.record(edits);
  }

  private async rendered(block: BlockInstance, key: InstanceAddress["key"]): Promise<RecordedGate | undefined> {
    const { session } = this.applying;
    const spec = await block.module.evaluator.run([], (own) => evaluateCheck(block, block.member(key), own));
    if (!spec?.known || !isMapping(spec.given.value)) return undefined;
    const given = objectValue([...spec.given.value.entries].filter(([, value]) => value.kind !== "null"));
    const text =
      given.deepMarks === 0 && !spec.given.flag("sensitive") && !hasCredentials(spec.given)
        ? stringifyJson(valueToJson(given, given.type))
        : undefined;
    const { connection } = attemptOf(spec, session);
    return {
      arguments: text === undefined || session.secrets.within(text).length > 0 ? undefined : text,
      host: connection && recordedHost(connection, undefined),
      on: spec.delegation && (await this.applying.delegates.record(spec.delegation)),
    };
  }
}

/** The gates as they last passed on a member, for one whose key is gone or has changed. */
export async function recordedAttempts(
  { records, rollout }: RolloutMember,
  before: Evaluator,
  secrets: Secrets,
): Promise<(readonly [InstanceAddress, Attempt])[]> {
  const attempts: (readonly [InstanceAddress, Attempt])[] = [];
  for (const id of rollout.gates) {
    // The gate may have moved to another module since.
    const ids = records.flatMap(({ record }) => [...(record.gates?.keys() ?? [])]);
    const former = ids.includes(id) ? id : (ids.find((each) => isGate(id, each)) ?? id);
    const { address: run, record } = records.find((each) => each.record.gates?.has(former)) ?? {};
    const gate = record?.gates?.get(former);
    const blockAddress = parseInstanceAddress(id);
    const block = blockAddress && before.blockAt(blockAddress);
    if (!run || !record || !block || gate?.arguments === undefined) continue;
    const address = block.instance(run.key);
    const given = new Arguments(impliedValue(parseJson(gate.arguments)), [], block.node.config.range, []);
    const connection = gate.host && (await recordedConnection(before, secrets, address, record, gate.host));
    const on = block.node.config.mode === "verify" ? [block.node.config.on] : [];
    const delegation = gate.on && { address, on, recorded: gate.on, own: gate.host && hostAddress(gate.host) };
    attempts.push([
      address,
      { given, connection, delegation, probe: probeOf(given), object: record.object, identity: record.identity },
    ]);
  }
  return attempts;
}
