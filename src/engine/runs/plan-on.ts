import { formatBlock, formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { hooksOf, onOf } from "../../config/hooks.ts";
import type { ProvisionerConfig } from "../../config/model.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { memberOf, type RecordedOn, type RunRecord } from "../../state/run-record.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Expression } from "../../syntax/tree.ts";
import { idOfInstance } from "../dependencies/machines.ts";
import type { Planning } from "../dependencies/planning.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import { addressOf } from "../hosts/addresses.ts";
import { connectionFrom, hostLabel, namedConnection, reportNoConnection } from "../hosts/connection.ts";
import { forecastOf } from "../hosts/forecast.ts";
import { type On, OnReader } from "../hosts/on-reader.ts";
import type { NamedHost } from "../hosts/on-value.ts";
import { lazy, memo } from "../model/maps.ts";
import type { PlannedOn } from "../model/member.ts";
import type { PlannedUndo, RunChange } from "../model/plan.ts";
import type { Secrets } from "../secrets/secrets.ts";
import { everSucceeded } from "./run-value.ts";

const OWN_GROUP: PlannedOn = { group: true, hosts: [], machines: [] };

/** Says what each `on` names. It creates no dependency, so it can only be read once everything else is planned. */
export class OnPlanner {
  private readonly reader = new OnReader();
  private readonly forecast: () => Evaluator;
  private readonly described = new WeakMap<On, PlannedOn>();
  /** The arguments that something has been said about, which is not said again for each member. */
  private readonly reported = new Set<Expression>();

  constructor(private readonly planning: Planning) {
    this.forecast = lazy(() => forecastOf(planning.evaluator));
  }

  async plan(): Promise<void> {
    const { draft } = this.planning;
    for (const [index, change] of draft.runs.entries()) {
      const on = change.after.kind === "null" ? undefined : await this.ofBlock(change.address);
      const undo = change.undo?.executes ? await this.withUndoOn(change, change.undo) : change.undo;
      if (on || undo !== change.undo) draft.runs[index] = { ...change, ...(on && { on, host: soleHost(on) }), undo };
    }
    for (const address of draft.verifications) {
      const [on, member] = [await this.ofBlock(address), draft.members.get(formatInstance(address))];
      if (on && member) draft.members.set(formatInstance(address), { ...member, on });
    }
    this.refuseSecondFounding();
  }

  /** Also reports the mistakes in the `on` of its hooks. */
  private async ofBlock(address: InstanceAddress): Promise<PlannedOn | undefined> {
    const { evaluator, session } = this.planning;
    const block = evaluator.blockAt(address);
    const config = block?.node.config;
    if (!block?.node.unawaited || (config?.mode !== "provisioner" && config?.mode !== "verify")) return undefined;
    for (const hook of hooksOf(config)) await this.read(address, hook.on, session.diagnostics);
    const on = await this.read(address, config.on, session.diagnostics);
    if (!config.on || this.reported.has(config.on)) return on && this.describe(on);
    const own = await evaluator.attempt(() => namedConnection(block, block.member(address.key), []));
    const isProbe = config.mode === "verify" && !attributeIn(config.body, "inline");
    if (!on && !own && !isProbe) {
      this.reported.add(config.on);
      reportNoConnection(block, session.diagnostics);
    }
    if (on?.isCollection && !on.group && config.mode === "provisioner") this.warnOfNearGroup(config, on, address);
    return on && this.describe(on);
  }

  /** A script that tells founding from joining would found again on any member that is first in such a list. */
  private warnOfNearGroup({ on: written, body, name }: ProvisionerConfig, on: On, address: InstanceAddress): void {
    const { draft, session } = this.planning;
    const member = draft.members.get(formatInstance(address));
    const isOwn = ({ machine, connection }: NamedHost): boolean =>
      machine ? idOfInstance(machine) === member?.machine : addressOf(connection) === (member?.host ?? "");
    if (!written || !textOf(body.range).includes("STEMFORM_DELEGATED") || !on.hosts.some(isOwn)) return;
    this.reported.add(written);
    const detail = `It names some members of provisioner.${name}, and not exactly all of them. So the first host that answers is used, even the member's own, and a second cluster could be founded. For a group that is founded once, give "on" the same hosts as the block.`;
    session.diagnostics.push(warning('"on" is not the block\'s own group', detail, written.range));
  }

  private async read(
    address: InstanceAddress,
    expression: Expression | undefined,
    diagnostics: Diagnostics,
  ): Promise<On | undefined> {
    const block = expression && this.forecast().blockAt(address);
    if (!block || !expression) return undefined;
    const own: Diagnostics = [];
    const on = await this.forecast().attempt(() => this.reader.read({ block, key: address.key }, expression, own));
    if (own.length > 0 && !this.reported.has(expression)) diagnostics.push(...own);
    if (own.length > 0 && diagnostics === this.planning.session.diagnostics) this.reported.add(expression);
    return on;
  }

  private async withUndoOn(change: RunChange, undo: PlannedUndo): Promise<PlannedUndo> {
    const { address } = change;
    const record = this.recordOf(change);
    const written = undo.teardown || record?.undo?.kind === "command" ? undefined : record?.undo;
    const files = undo.removesFiles && record?.type === "file" ? record.delegate : undefined;
    let present: On | undefined;
    for (const expression of written ? undoOn(this.planning.evaluator, address) : [])
      present ??= await this.read(address, expression, []);
    const recorded = written?.on && this.describeRecorded(written.on);
    const on = present && (present.hosts.length > 0 || !recorded) ? this.describe(present) : recorded;
    if (!on) return files ? { ...undo, host: this.planning.session.secrets.mask(hostLabel(files.host)) } : undo;
    const machines = on.group ? [] : [...new Set([...on.machines, ...(recorded?.machines ?? [])])];
    return {
      ...undo,
      on: { ...on, machines },
      host: soleHost(on) ?? (on.group ? "another member" : on.hosts.join(", ")),
    };
  }

  private recordOf({ address, undo }: RunChange): RunRecord | undefined {
    const records = (at: InstanceAddress): RunRecord[] => {
      const { current, deposed } = this.planning.draft.instances.get(formatInstance(at)) ?? {};
      return [current ?? [], ...(deposed?.values() ?? [])].flat().map((stored) => decodeRun(stored, at));
    };
    return records(address).find(({ salt }) => !undo || salt === undo.record);
  }

  private describe(on: On): PlannedOn {
    return memo(this.described, on, () => describeOn(on, this.planning.session.secrets));
  }

  private describeRecorded({ group, hosts }: RecordedOn): PlannedOn {
    const labels = hosts.map(({ host }) => this.planning.session.secrets.mask(hostLabel(host)));
    return { group, hosts: labels, machines: hosts.flatMap(({ object }) => object ?? []) };
  }

  /** A block that is renamed without `moved` has no records, so its first run would found the live cluster again. */
  private refuseSecondFounding(): void {
    const { draft, evaluator, session } = this.planning;
    const joining = draft.runs.filter(({ on }) => on?.group);
    const founded = new Set(
      joining.filter(({ before }) => before.kind !== "null").map(({ address }) => formatBlock(address)),
    );
    const former = new Map<string, InstanceAddress>();
    for (const change of joining.length > 0 ? draft.runs : []) {
      const record =
        change.reason?.kind === "block-gone" && change.action === "undo" ? this.recordOf(change) : undefined;
      if (everSucceeded(record) && record.inGroup) former.set(memberOf(record).name, change.address);
    }
    for (const { address } of joining) {
      const old = former.get(draft.members.get(formatInstance(address))?.name ?? "");
      if (!old || founded.has(formatBlock(address))) continue;
      founded.add(formatBlock(address));
      const [from, to] = [formatBlock(old), formatBlock(address)];
      const detail = `It has passed on no member, so its first run would found the group, while ${from} has done that on the same members and is no longer in the configuration. If the block was renamed, add:\n\n  moved {\n    from = ${from}\n    to   = ${to}\n  }\n\nOtherwise remove the old block in an apply of its own first.`;
      session.diagnostics.push(
        error(`${to} would found a second cluster`, detail, evaluator.blockAt(address)?.node.range),
      );
    }
  }
}

/** The arguments that may say where a run's undo executes: that of its `destroy` block, and then its own. */
export function undoOn(evaluator: Evaluator, address: InstanceAddress): (Expression | undefined)[] {
  const config = evaluator.blockAt(address)?.node.config;
  return config?.mode === "provisioner" && config.destroy ? onOf(config, config.destroy) : [];
}

/** An `on` as a plan shows it. */
export function describeOn(on: On, secrets: Secrets): PlannedOn {
  const label = ({ connection, machine }: NamedHost): string => {
    const isHidden = ["type", "host", "port"].some(
      (name) => !connection.get(name).whollyKnown || connection.get(name).marks,
    );
    if (isHidden) return machine ? idOfInstance(machine) : "a host that cannot be shown yet";
    return secrets.mask(hostLabel(connectionFrom(connection, secrets)));
  };
  if (on.group) return OWN_GROUP;
  return {
    group: false,
    hosts: on.hosts.map(label),
    machines: on.hosts.flatMap(({ machine }) => (machine ? idOfInstance(machine) : [])),
  };
}

export function soleHost({ hosts }: PlannedOn): string | undefined {
  return hosts.length === 1 ? hosts[0] : undefined;
}
