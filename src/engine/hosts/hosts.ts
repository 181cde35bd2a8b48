import type { State } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import type { Step } from "../model/events.ts";
import { memo } from "../model/maps.ts";
import type { ResourceChange } from "../model/plan.ts";
import type { Reporting } from "../model/services.ts";
import { ConnectError, type Connection, type Host } from "../ports/transport.ts";
import { hostId, hostLabel, recordedHost } from "./connection.ts";

export type Machine = Pick<RunRecord, "object" | "identity">;

export interface ConnectionOptions {
  /** Undefined for a provisioner inside a resource, which pins no key. */
  readonly machine: Machine | undefined;
  /** For the host of an earlier run: the key that it had then. */
  readonly knownKey?: string | undefined;
  readonly once?: boolean;
  readonly provisioner?: "remote-exec" | "file";
}

export type Connector = Pick<Hosts, "connect" | "accept">;

interface Pin {
  readonly machine: Machine;
  readonly host: RecordedHost;
  readonly key: string;
}

/** Connects, holding each machine to the host key that it showed first. */
export class Hosts {
  /** By machine, then by its identity and address. A machine's successor starts afresh. */
  private readonly keys = new Map<string, Map<string, Pin>>();

  constructor(
    private readonly session: Reporting,
    state: Pick<State, "instances">,
    /** Told when a machine's key is accepted in place of another. */
    private readonly onNewKey?: (machine: Machine, host: RecordedHost) => void,
    /** Whether this apply may have made the machine. */
    readonly mayBeNew?: (machine: Machine) => boolean,
  ) {
    const records = [...state.instances.values()].flatMap(({ address, current }) =>
      address.mode === "provisioner" && current ? decodeRun(current, address) : [],
    );
    // A machine's own records come last, and so have the last word.
    const delegates = records.flatMap(({ delegate, undo }) => [delegate ?? [], undo?.on?.hosts ?? []].flat());
    for (const machine of [...delegates, ...records])
      if (machine.host?.key) this.pin(machine, machine.host, machine.host.key);
  }

  keyOf(machine: Machine, host: RecordedHost): string | undefined {
    return this.keys.get(machine.object ?? "")?.get(placeOf(machine, host))?.key;
  }

  /** A run over a module's output knows a machine by its `id` alone, and holds the key under that name. */
  knownAs(machine: Machine, host: RecordedHost): Machine {
    const byId = { object: undefined, identity: machine.identity };
    return this.keyOf(machine, host) === undefined && this.keyOf(byId, host) !== undefined ? byId : machine;
  }

  /** A block that moves into a module knows the same machine by another name, and must still hold it to its key. */
  rename(earlier: Machine & Pick<RunRecord, "host">, machine: Machine): void {
    const { host, identity, object } = earlier;
    if (!host || object === machine.object || identity === undefined || identity !== machine.identity) return;
    const key = this.keyOf(earlier, host);
    if (key !== undefined && this.keyOf(machine, host) === undefined) this.pin(machine, host, key);
  }

  forget(object: string): void {
    this.keys.delete(object);
  }

  /** Gives the ConnectError as its result, since callers differ in what they make of one. */
  async connect(step: Step, connection: Connection, options: ConnectionOptions): Promise<Host | ConnectError> {
    const { session } = this;
    const { transport, signal } = session.context;
    const { machine } = options;
    const label = hostLabel(connection);
    const place = recordedHost(connection, undefined);
    const pinned = options.knownKey ?? (machine && this.keyOf(machine, place));
    const accepting = acceptsNewKey(session.context, connection);
    session.emit({ kind: "host", step, host: session.secrets.mask(label), provisioner: options.provisioner });
    try {
      const host = await transport.connect(connection, {
        stock: !machine,
        knownKey: accepting ? undefined : pinned,
        machine: machine && `${machine.object} ${machine.identity}`,
        isNew: machine && pinned === undefined && this.mayBeNew?.(machine),
        once: options.once,
        signal,
        onWait: (reason) => session.emit({ kind: "status", step, text: session.secrets.mask(reason) }),
      });
      if (machine && options.knownKey === undefined) this.accept(machine, connection, host);
      return host;
    } catch (cause) {
      if (!(cause instanceof ConnectError)) throw cause;
      if (cause.reason !== "changed-key") return cause;
      const remedy = `If you know why it changed, accept the new key with: stemform apply -accept-host-key=${label}`;
      return new ConnectError(cause.reason, `${cause.message}\n${remedy}`);
    }
  }

  /** Holds the machine to the key that `host` has now. */
  accept(machine: Machine, connection: Connection, { key }: Host): void {
    if (!key) return;
    const place = recordedHost(connection, key);
    const before = this.keyOf(machine, place);
    this.pin(machine, place, key);
    if (before === undefined || before === key) return;
    this.onNewKey?.(machine, place);
    // Other blocks may know this machine by another name, such as a module's output.
    for (const pin of [...this.keys.values()].flatMap((pins) => [...pins.values()])) {
      if (pin.key !== before || hostId(pin.host) !== hostId(place)) continue;
      this.pin(pin.machine, pin.host, key);
      this.onNewKey?.(pin.machine, place);
    }
  }

  private pin(machine: Machine, host: RecordedHost, key: string): void {
    memo(this.keys, machine.object ?? "", () => new Map()).set(placeOf(machine, host), {
      machine: { object: machine.object, identity: machine.identity },
      host,
      key,
    });
  }
}

function placeOf({ identity }: Machine, host: RecordedHost): string {
  return `${identity} ${hostId(host)}`;
}

/** A machine that is no resource, such as a module's output, may be any of those that the plan creates. */
export function madeBy(changes: ReadonlyMap<string, ResourceChange>): (machine: Machine) => boolean {
  const creates = (change: ResourceChange | undefined): boolean =>
    change?.action === "create" || change?.action === "replace";
  const createsAny = [...changes.values()].some(creates);
  return ({ object }) => (object === undefined ? createsAny : creates(changes.get(object)));
}

export function isWorthRetrying(failure: ConnectError): boolean {
  return failure.reason === "unreachable" || failure.reason === "authentication";
}

/** Whether `-accept-host-key` names this host. */
export function acceptsNewKey({ acceptHostKeys = [] }: Reporting["context"], connection: Connection): boolean {
  return acceptHostKeys.includes(connection.host) || acceptHostKeys.includes(hostLabel(connection));
}
