import type { Connector } from "../engine/hosts/hosts.ts";
import { ConnectError, type Connection, type ConnectOptions, type Host } from "../engine/ports/transport.ts";
import type { Session } from "./session.ts";

const CHANGED_KEY =
  "If it is another machine, give the mutation a new machine_id. If only its key is new, list that in the provider's known_hosts_file.";

/** Connects to one resource's host. Each resource keeps its own key, since a plugin never sees the whole state. */
export class HostConnector implements Connector {
  /** The key on record, or else the one that the host has shown. */
  key: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly options: Pick<ConnectOptions, "knownKey" | "machine" | "isNew" | "once"> = {},
  ) {
    this.key = options.knownKey;
  }

  readonly connect: Connector["connect"] = (_step, connection, { once }) => this.reach(connection, once);

  readonly accept: Connector["accept"] = (_machine, _connection, { key }) => {
    this.key = key;
  };

  async reach(connection: Connection, once = this.options.once): Promise<Host | ConnectError> {
    const { transport, signal } = this.session.context;
    try {
      const host = await transport.connect(connection, {
        ...this.options,
        knownKey: this.key,
        stock: false,
        once,
        signal,
      });
      this.key = host.key;
      return host;
    } catch (cause) {
      if (!(cause instanceof ConnectError)) throw cause;
      return cause.reason === "changed-key"
        ? new ConnectError(cause.reason, `${cause.message}\n${CHANGED_KEY}`)
        : cause;
    }
  }
}
