import { setImmediate as nextTurn } from "node:timers/promises";
import type { InstanceAddress } from "../../addresses/address.ts";
import type { State } from "../../state/model.ts";
import { hostAddress, nameOfHost, type RecordedDelegate, type RecordedOn } from "../../state/run-record.ts";
import type { Expression } from "../../syntax/tree.ts";
import { idOfInstance } from "../dependencies/machines.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Step } from "../model/events.ts";
import { memo } from "../model/maps.ts";
import type { Reporting } from "../model/services.ts";
import { ConnectError, type Connection } from "../ports/transport.ts";
import { NO_ACTIVITY } from "./activity.ts";
import { addressOf } from "./addresses.ts";
import { candidateOf, idText } from "./candidate.ts";
import { connectionFrom, hostId, recordedHost } from "./connection.ts";
import type { ChooseHost } from "./execute.ts";
import { type Candidate, type Candidates, firstAnswering } from "./first-answering.ts";
import type { Hosts } from "./hosts.ts";
import { type On, OnReader } from "./on-reader.ts";
import type { NamedHost } from "./on-value.ts";
import { otherMembers } from "./own-group.ts";
import { connectionAt, recordedConnection } from "./recorded-connection.ts";

export interface DelegateSetting {
  readonly session: Reporting;
  readonly hosts: Hosts;
  /** The state, and an evaluator that sees it and reports nothing. The evaluator stays the same until a step has changed something. */
  now(): { readonly state: Pick<State, "instances">; readonly evaluator: Evaluator };
  /** Sees the machines as they were, for the credentials of those that are going away. */
  readonly before: Evaluator;
}

/** A step that may have an `on`. */
export interface Delegation {
  /** Of the run or the check, whose `self` and keys the `on` may read. */
  readonly address: InstanceAddress;
  /** As the configuration has it now. The first that is not null counts: a hook's own, then its provisioner's. */
  readonly on: readonly (Expression | undefined)[];
  /** It is written in the call of the module around that instance. */
  readonly inCall?: boolean | undefined;
  /** For when the configuration no longer names a host. */
  readonly recorded?: RecordedOn | undefined;
  /** The plan has found that it is the block's own group. */
  readonly group?: boolean | undefined;
  /** The member's own host, as `hostAddress` gives it. */
  readonly own: string | undefined;
  /** The salt of the run's record. Without it, that is the record at `address`. */
  readonly record?: string | undefined;
  /** To be tried before the others, if it is among them. */
  readonly first?: RecordedDelegate | undefined;
  /** Its block is a runbook, which like a check has no records. */
  readonly unrecorded?: boolean | undefined;
  readonly once?: boolean | undefined;
  readonly limitMs?: number | undefined;
}

/** A record keeps this many of the hosts in an `on`. */
const MOST_RECORDED = 16;

/** Chooses the host for each step that has an `on`. */
export class Delegates {
  /** An apply sets this once it knows its operations. */
  activity = NO_ACTIVITY;
  private readonly readers = new WeakMap<Evaluator, OnReader>();
  /** The hosts that have failed to answer, so that each step does not wait for them anew. */
  private readonly silent = new Set<string>();

  constructor(private readonly setting: DelegateSetting) {}

  /** For `execute` and `executeHook`. Undefined if the step has no `on`. */
  chooser(step: Step, delegation: Delegation): ChooseHost | undefined {
    if (!delegation.recorded && delegation.on.every((each) => each === undefined)) return undefined;
    const { session, hosts } = this.setting;
    const { once, limitMs } = delegation;
    const list = (): Promise<Candidates | ConnectError | undefined> => this.candidates(delegation);
    const onSilent = ({ connection }: Candidate): void => void this.silent.add(idOfHost(connection));
    return () =>
      this.activity.whileWaiting(step, async () => {
        // What follows the previous step on its member has to start first, or that member would look idle.
        await nextTurn();
        const chosen = await firstAnswering(session, hosts, { step, list, once, limitMs, onSilent });
        if (chosen && !(chosen instanceof ConnectError)) this.silent.delete(idOfHost(chosen.connection));
        return chosen;
      });
  }

  /** An `on` as a record keeps it. Undefined if there is none. */
  async record(delegation: Pick<Delegation, "address" | "on" | "inCall">): Promise<RecordedOn | undefined> {
    const on = await this.read(delegation);
    if (!on) return undefined;
    const named = on.group ? [] : on.hosts.filter(({ connection }) => connection.value.whollyKnown);
    const hosts = named.slice(0, MOST_RECORDED).map((host) => ({
      ...this.recorded(this.candidateFor(host, undefined)),
      object: host.machine && idOfInstance(host.machine),
    }));
    return { group: on.group, hosts };
  }

  recorded({ connection, machine }: Pick<Candidate, "connection" | "machine">): RecordedDelegate {
    const host = recordedHost(connection, undefined);
    const { object, identity } = machine;
    return { object, identity, host: { ...host, key: this.setting.hosts.keyOf(machine, host) } };
  }

  /** Whether `on` still names the host of an earlier step. */
  async names(
    { host, identity }: RecordedDelegate,
    delegation: Pick<Delegation, "address" | "on" | "inCall">,
  ): Promise<boolean> {
    const isSame = (named: NamedHost): boolean =>
      addressOf(named.connection) === hostAddress(host) && [identity, undefined].includes(idText(named));
    return (await this.read(delegation))?.hosts.some(isSame) ?? false;
  }

  /** How to reach a host of an earlier step. Credentials come from `on`, from its machine or from the run's connection. */
  async connectionTo(
    delegate: RecordedDelegate,
    delegation: Pick<Delegation, "address" | "on" | "inCall">,
  ): Promise<Connection> {
    const { before, session } = this.setting;
    const { host, object } = delegate;
    const on = await this.read(delegation);
    const named = on?.hosts.find(({ connection }) => addressOf(connection) === hostAddress(host));
    const given = named?.connection ?? (await before.attempt(() => connectionAt(before, object)));
    return given
      ? connectionFrom(given, session.secrets, host)
      : {
          ...(await recordedConnection(before, session.secrets, delegation.address, { object: undefined }, host)),
          hostKey: undefined,
        };
  }

  private read({ address, on, inCall }: Pick<Delegation, "address" | "on" | "inCall">): Promise<On | undefined> {
    if (on.every((expression) => expression === undefined)) return Promise.resolve(undefined);
    const { evaluator } = this.setting.now();
    const reader = memo(this.readers, evaluator, () => new OnReader());
    return evaluator.attempt(() => {
      const block = evaluator.blockAt(address);
      const read = (expression: Expression | undefined): On | undefined =>
        block &&
        expression &&
        (inCall ? reader.readInCall(block, expression) : reader.read({ block, key: address.key }, expression, []));
      return on.map(read).find((each) => each !== undefined);
    });
  }

  private async candidates(delegation: Delegation): Promise<Candidates | ConnectError | undefined> {
    const { address, recorded } = delegation;
    if (delegation.group) return this.otherMembers(delegation);
    const on = await this.read(delegation);
    const isRecorded =
      recorded && !on?.hosts.some(({ connection, machine }) => machine || connection.value.whollyKnown);
    if (isRecorded ? recorded.group : on?.group)
      return address.mode !== "provisioner" || delegation.unrecorded
        ? this.neighbours(on?.hosts ?? [], delegation)
        : this.otherMembers(delegation);
    return isRecorded ? this.fromRecord(recorded, delegation) : on && this.fromValue(on.hosts, delegation);
  }

  private fromValue(named: readonly NamedHost[], delegation: Delegation): Candidates {
    const { state } = this.setting.now();
    const [ready, changing, coming]: [Candidate[], string[], string[]] = [[], [], []];
    for (const host of named) {
      const id = host.machine && idOfInstance(host.machine);
      const doing = id === undefined ? undefined : this.activity.machine(id);
      const exists = id === undefined || state.instances.get(id)?.current !== undefined;
      if (id !== undefined && doing === "changing") changing.push(id);
      else if (exists && host.connection.value.whollyKnown)
        ready.push({ ...this.candidateFor(host, delegation.own), isNew: doing === "made" });
      else if (id !== undefined && (exists || doing === "coming")) coming.push(id);
    }
    return { ready: this.inOrder(ready, delegation), changing, coming };
  }

  private async fromRecord({ hosts }: RecordedOn, delegation: Delegation): Promise<Candidates> {
    const candidates = hosts.map(async (delegate) => ({
      connection: await this.connectionTo(delegate, delegation),
      machine: delegate,
      knownKey: delegate.host.key,
      own: delegation.own !== undefined && hostAddress(delegate.host) === delegation.own,
    }));
    return { ready: this.inOrder(await Promise.all(candidates), delegation), changing: [], coming: [] };
  }

  /** A check has no records. It asks the other members that are in service, or its own while there is none. */
  private neighbours(named: readonly NamedHost[], delegation: Delegation): Candidates {
    const { activity } = this;
    const nameOf = ({ machine, connection }: NamedHost): string =>
      machine ? idOfInstance(machine) : nameOfHost(`${addressOf(connection)}`);
    const isOwn = ({ connection }: NamedHost): boolean => addressOf(connection) === delegation.own;
    const serves = (name: string): boolean => !activity.isNew(name) && !activity.isChanging(name, false);
    const others = named.filter((host) => !isOwn(host) && serves(nameOf(host)));
    const isDoubtful = (host: NamedHost): number => Number(activity.isHealthy(nameOf(host)) === false);
    const found = this.fromValue(
      others.sort((left, right) => isDoubtful(left) - isDoubtful(right)),
      delegation,
    );
    return found.ready.length > 0 ? found : this.fromValue(named.filter(isOwn), delegation);
  }

  private async otherMembers(delegation: Delegation): Promise<Candidates | ConnectError | undefined> {
    const found = await otherMembers(this.setting, this.activity, delegation);
    return found && !(found instanceof ConnectError)
      ? { ...found, ready: this.inOrder(found.ready, delegation) }
      : found;
  }

  private candidateFor(named: NamedHost, own: string | undefined): Candidate {
    const { hosts, session } = this.setting;
    return {
      ...candidateOf(named, hosts, session.secrets),
      own: own !== undefined && addressOf(named.connection) === own,
    };
  }

  private inOrder(candidates: readonly Candidate[], { first }: Delegation): Candidate[] {
    const rank = ({ connection }: Candidate): number => {
      const id = idOfHost(connection);
      return this.silent.has(id) ? 2 : Number(!first || id !== hostId(first.host));
    };
    return candidates.toSorted((left, right) => rank(left) - rank(right));
  }
}

function idOfHost(connection: Connection): string {
  return hostId(recordedHost(connection, undefined));
}
