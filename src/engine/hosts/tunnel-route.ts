import type { Duplex } from "node:stream";
import type { InstanceAddress } from "../../addresses/address.ts";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { Step } from "../model/events.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError } from "../ports/transport.ts";
import { hostLabel } from "./connection.ts";
import type { Chosen } from "./execute.ts";
import { type Candidate, firstAnswering } from "./first-answering.ts";
import type { Connector } from "./hosts.ts";
import type { TunnelTarget } from "./tunnel-spec.ts";

type Found = Pick<Chosen, "host" | "connection"> | ConnectError;

/** The host that a tunnel goes through. It stays with one until that no longer answers. */
export class TunnelRoute {
  private current: Promise<Found> | undefined;
  private searching = false;

  constructor(
    private readonly session: Executing,
    private readonly hosts: Connector,
    private readonly address: InstanceAddress,
    private readonly candidates: readonly Candidate[],
  ) {}

  /** Set while it looks for a host, which may outlast a client's patience. */
  get waiting(): string | undefined {
    const labels = this.candidates.map(({ connection }) => hostLabel(connection));
    return this.searching ? `It was still waiting for ${labels.join(" or ")}.` : undefined;
  }

  host(): Promise<Found> {
    this.current ??= this.search();
    return this.current;
  }

  async dial(target: TunnelTarget, mayMove = this.candidates.length > 1): Promise<Duplex> {
    const asked = this.host();
    const found = await asked;
    if (found instanceof ConnectError) throw found;
    try {
      return await found.host.dial(target.host, target.port);
    } catch (cause) {
      if (!(cause instanceof ConnectError)) throw new Error(`${hostLabel(found.connection)} says: ${messageOf(cause)}`);
      if (!mayMove) throw cause;
      if (this.current === asked) this.current = undefined;
      return this.dial(target, false);
    }
  }

  private async search(): Promise<Found> {
    const step: Step = { id: undefined, kind: "open", address: this.address };
    this.session.emit({ kind: "start", step });
    this.searching = true;
    const found = await this.connect(step);
    this.searching = false;
    if (found instanceof ConnectError) this.current = undefined;
    this.session.emit({ kind: "finish", step, result: found instanceof ConnectError ? "failed" : "done" });
    return found;
  }

  private async connect(step: Step): Promise<Found> {
    const { session, hosts, candidates } = this;
    const [only, second] = candidates;
    if (only && !second) {
      const host = await hosts.connect(step, only.connection, { machine: only.machine });
      return host instanceof ConnectError ? host : { host, connection: only.connection };
    }
    const list = async () => ({ ready: candidates, changing: [], coming: [] });
    return (await firstAnswering(session, hosts, { step, list })) ?? new ConnectError("settings", "there is no host");
  }
}
