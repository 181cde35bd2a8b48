import type { State } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import type { RecordedHost, RunRecord } from "../../state/run-record.ts";
import type { Step } from "../events.ts";
import { memo } from "../maps.ts";
import { ConnectError, type Connection, type Host } from "../ports/transport.ts";
import type { Session } from "../session.ts";
import { hostId, hostLabel, recordedHost } from "./connection.ts";

export type Machine = Pick<RunRecord, "object" | "identity">;

export interface Reach {
  /** Undefined for a provisioner inside a resource, which pins no key. */
  readonly machine: Machine | undefined;
  /** For the host of an earlier run: the key that it had then. */
  readonly knownKey?: string | undefined;
  readonly once?: boolean;
  readonly provisioner?: "remote-exec" | "file";
}

/** Connects, holding each machine to the host key that it showed first. */
export class Hosts {
  /** By machine, then by its identity and address. A machine's successor starts afresh. */
  private readonly keys = new Map<string, Map<string, string>>();

  constructor(
    private readonly session: Session,
    state: State,
    /** Told when a machine's key is accepted in place of another. */
    private readonly onNewKey?: (machine: Machine, host: RecordedHost) => void,
  ) {
    for (const { address, current } of state.instances.values()) {
      const record = address.mode === "provisioner" && current ? decodeRun(current, address) : undefined;
      if (record?.host?.key) this.pin(record, record.host, record.host.key);
    }
  }

  keyOf(machine: Machine, host: RecordedHost): string | undefined {
    return this.keys.get(machine.object ?? "")?.get(placeOf(machine, host));
  }

  forget(object: string): void {
    this.keys.delete(object);
  }

  /** Gives the ConnectError as its result, since callers differ in what they make of one. */
  async connect(step: Step, connection: Connection, reach: Reach): Promise<Host | ConnectError> {
    const { session } = this;
    const { transport, signal, acceptHostKeys } = session.context;
    const { machine } = reach;
    const label = hostLabel(connection);
    const place = recordedHost(connection, undefined);
    const pinned = reach.knownKey ?? (machine && this.keyOf(machine, place));
    const accepting = acceptHostKeys?.some((name) => name === connection.host || name === label);
    session.emit({ kind: "host", step, host: session.secrets.mask(label), provisioner: reach.provisioner });
    try {
      const host = await transport.connect(connection, {
        stock: !machine,
        knownKey: accepting ? undefined : pinned,
        machine: machine && `${machine.object} ${machine.identity}`,
        once: reach.once,
        signal,
        onWait: (reason) => session.emit({ kind: "status", step, text: session.secrets.mask(reason) }),
      });
      if (machine && host.key && reach.knownKey === undefined) {
        this.pin(machine, place, host.key);
        if (pinned !== undefined && pinned !== host.key) this.onNewKey?.(machine, { ...place, key: host.key });
      }
      return host;
    } catch (cause) {
      if (!(cause instanceof ConnectError)) throw cause;
      if (cause.reason !== "changed-key") return cause;
      const remedy = `If you know why it changed, accept the new key with: stemform apply -accept-host-key=${label}`;
      return new ConnectError(cause.reason, `${cause.message}\n${remedy}`);
    }
  }

  private pin(machine: Machine, host: RecordedHost, key: string): void {
    memo(this.keys, machine.object ?? "", () => new Map()).set(placeOf(machine, host), key);
  }
}

function placeOf({ identity }: Machine, host: RecordedHost): string {
  return `${identity} ${hostId(host)}`;
}

export function isWorthRetrying(failure: ConnectError): boolean {
  return failure.reason === "unreachable" || failure.reason === "authentication";
}
